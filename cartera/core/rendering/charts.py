"""Charts, drawn by matplotlib."""

import io
import math
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cartera.core.arrays import Floats
from cartera.core.rendering.palette import FONTS, GRID, INK, MUTED, RULE, SERIES
from cartera.core.rendering.text import one_line
from cartera.core.views import Chart, Panel, Series

#: A panel's size, and the height that each horizontal bar needs, in inches.
WIDTH, HEIGHT, BAR = 5.2, 3.8, 0.22
MOST_TICKS = 60
MOST_IN_LEGEND = 12
#: Beyond this, the arithmetic that places ticks overflows.
LARGEST = 1e300

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "cartera",
    "text.parse_math": False,
    "text.color": INK,
    "font.sans-serif": FONTS[:-1],
    "font.size": 9,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": GRID,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.labelcolor": MUTED,
    "legend.edgecolor": "none",
    "legend.fontsize": 8.5,
}
# matplotlib's settings belong to the whole process, so one chart is drawn at a time.
_DRAWING = threading.Lock()


def chart_svg(chart: Chart) -> str:
    out = io.StringIO()
    with _DRAWING, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The text stays text, so the reader's fonts draw whatever ours lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        _figure(chart).savefig(out, format="svg", metadata=metadata)
    document = out.getvalue()
    return document[document.index("<svg") :]


def _figure(chart: Chart) -> Figure:
    count = max(len(chart.panels), 1)
    across = min(count, 3 if count % 3 == 0 else 2)
    down = math.ceil(count / across)
    bars = max((len(_names(panel)) for panel in chart.panels if _lies_down(panel)), default=0)
    height = max(HEIGHT, 1 + BAR * min(bars, MOST_TICKS))
    width = WIDTH * (1.25 if count == 1 else across * (0.8 if across == 3 else 1))
    figure = Figure((width, height * down), layout="constrained")
    for position, panel in enumerate(chart.panels, 1):
        _draw_panel(figure.add_subplot(down, across, position), panel)
    return figure


def _draw_panel(axes: Axes, panel: Panel) -> None:
    names = _names(panel)
    bars = [series for series in panel.series if series.mark.endswith("bars")]
    thickness = 0.76 / max(len(bars), 1)
    legend, coloured, placed = [], 0, 0
    for series in panel.series:
        x = _positions(series, names)
        if series.mark.endswith("bars"):
            spacing = 1 if names or len(x) < 2 else np.diff(np.sort(x)).min()
            x = x + spacing * thickness * (placed - (len(bars) - 1) / 2)
            drawn = _draw_bars(axes, series, x, spacing * thickness, SERIES[coloured % len(SERIES)])
            placed += 1
        else:
            drawn = _draw_marks(axes, series, x, _lies_down(panel), SERIES[coloured % len(SERIES)])
        coloured += series.mark != "guide"
        legend += [(drawn, one_line(series.label, 44))] if series.label else []
    if len(legend) > 1:
        axes.legend(*zip(*legend[:MOST_IN_LEGEND], strict=True))
    axes.set_title(one_line(panel.title, 60))
    axes.set_xlabel(one_line(panel.x_label, 60))
    axes.set_ylabel(one_line(panel.y_label, 50))
    axes.grid(axis="x" if _lies_down(panel) else "y" if names else "both")
    if names:
        _name_ticks(axes, names, _lies_down(panel))


def _draw_bars(axes: Axes, series: Series, x: Floats, thickness: float, colour: str) -> Any:
    y, error = _drawable(series.y), None if series.error is None else _drawable(series.error)
    if series.mark == "horizontal_bars":
        return axes.barh(x, y, thickness, xerr=error, color=colour, ecolor=MUTED)
    return axes.bar(x, y, thickness, yerr=error, color=colour, ecolor=MUTED)


def _draw_marks(axes: Axes, series: Series, x: Floats, lies_down: bool, colour: str) -> Any:
    y = _drawable(series.y)
    if lies_down:
        x, y = y, x
    if series.error is not None:
        error: Any = {"xerr" if lies_down else "yerr": _drawable(series.error)}
        axes.errorbar(x, y, **error, fmt="none", ecolor=colour, elinewidth=0.9, alpha=0.55)
    if series.mark == "guide":
        return axes.plot(x, y, "--", color=MUTED, linewidth=0.9, zorder=1.5)[0]
    if series.mark == "line":
        dot = "o" if len(x) <= 30 else ""
        return axes.plot(x, y, color=colour, linewidth=1.6, marker=dot, markersize=3)[0]
    size, alpha = (5, 0.9) if len(x) <= 100 else (2.8, 0.5)
    return axes.plot(*_uncrowded(x, y), "o", color=colour, ms=size, alpha=alpha, mew=0)[0]


def _uncrowded(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """One point from each cell of a fine grid: the rest would be hidden, and outliers all stay."""
    points = np.column_stack([x, y])
    points = points[~np.isnan(points).any(axis=1)]
    if len(points) > 2000:
        span = np.ptp(points, axis=0)
        cells = np.round((points - points.min(axis=0)) / np.where(span > 0, span, 1) * 160)
        points = points[np.unique(cells[:, 0] * 1000 + cells[:, 1], return_index=True)[1]]
    return points[:, 0], points[:, 1]


def _name_ticks(axes: Axes, names: list[str], lies_down: bool) -> None:
    ticks = range(0, len(names), math.ceil(len(names) / (MOST_TICKS if lies_down else 20)))
    labels = [one_line(names[tick], 32 if lies_down else 22) for tick in ticks]
    if lies_down:
        axes.set_yticks(ticks, labels)
        axes.set_ylim(len(names) - 0.4, -0.6)
    elif max(map(len, labels)) * len(labels) > 56:
        axes.set_xticks(ticks, labels, rotation=40, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(ticks, labels)


def _lies_down(panel: Panel) -> bool:
    return any(series.mark == "horizontal_bars" for series in panel.series)


def _is_named(series: Series) -> bool:
    return len(series.x) > 0 and isinstance(series.x[0], str)


def _names(panel: Panel) -> list[str]:
    """The axis of categories, if the panel has one. Its first series may repeat a name."""
    names: list[str] = []
    for series in filter(_is_named, panel.series):
        known = set(names)
        names += [str(name) for name in series.x if name not in known]
    return names


def _positions(series: Series, names: list[str]) -> Floats:
    if not _is_named(series):
        return _drawable(series.x)
    if list(series.x) == names[: len(series.x)]:
        return np.arange(len(series.x), dtype=np.float64)
    position = {name: at for at, name in enumerate(names)}
    return np.array([position[str(name)] for name in series.x], dtype=np.float64)


def _drawable(values: Any) -> Floats:
    numbers = np.asarray(values, dtype=np.float64)
    return np.where(np.isfinite(numbers), numbers.clip(-LARGEST, LARGEST), np.nan)
