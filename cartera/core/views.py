"""What an analysis hands back: neutral tables and pictures that any front end can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from cartera.core.arrays import Floats, Json

Format = Literal["json", "csv", "text", "svg"]


@dataclass(frozen=True)
class Series:
    label: str
    #: Numbers, or the names along an axis of categories.
    x: Floats | Sequence[float] | Sequence[str]
    y: Floats | Sequence[float]
    #: A `guide` is a dashed line of reference, such as the diagonal of a ROC curve.
    mark: Literal["line", "points", "bars", "horizontal_bars", "guide"] = "line"
    #: Half the length of each point's error bar.
    error: Floats | Sequence[float] | None = None


@dataclass(frozen=True)
class Panel:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]


@dataclass(frozen=True)
class Chart:
    """One or more plots, laid out in a grid."""

    panels: Sequence[Panel]


@dataclass(frozen=True)
class Diagram:
    """A box in the drawing of a tree, with the boxes below it."""

    #: The box's lines of text; the first is its heading.
    lines: Sequence[str]
    #: The condition written on the branch that leads here.
    branch: str = ""
    #: From 0, the safest, to 1, the riskiest.
    shade: float = 0.0
    children: Sequence["Diagram"] = ()


@dataclass(frozen=True)
class View:
    """One analysis, in each form that it has."""

    #: The JSON answer. It may hold NumPy values; NaN and infinities leave as null.
    data: Json
    #: The main table, flat, for CSV and text.
    table: Sequence[Json] | None = None
    #: A layout of its own, where the plain table would not do.
    text: str | None = None
    picture: Chart | Diagram | None = None

    @classmethod
    def from_json(cls, stored: Json) -> "View":
        """A view that was stored as JSON. Its picture, if it has one, is a chart."""
        panels = [
            Panel(**panel | {"series": [Series(**series) for series in panel["series"]]})
            for panel in (stored["picture"] or {"panels": []})["panels"]
        ]
        return cls(
            stored["data"], stored["table"], stored["text"], Chart(panels) if panels else None
        )
