"""The distribution of a number column. Every function takes its values sorted, without blanks."""

import math
import re

import numpy as np

from cartera.core.arrays import Floats, Json

QUANTILES = {"p1": 0.01, "p5": 0.05, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p95": 0.95, "p99": 0.99}
#: Tukey's "far out", in interquartile ranges beyond the quartiles.
FENCE = 3
HISTOGRAM_BARS = 20
#: A column has at most this many codes at either end, and the commonest is met this often.
MOST_CODES, FEWEST_CODED = 4, 3

_NINES = re.compile(r"9+[5-9]")


def distribution(ordered: Floats) -> Json:
    return {
        "mean": float(ordered.mean()),
        "std": float(ordered.std(ddof=1)) if len(ordered) > 1 else math.nan,
        "min": float(ordered[0]),
        **{name: _quantile(ordered, share) for name, share in QUANTILES.items()},
        "max": float(ordered[-1]),
    }


def outliers(ordered: Floats) -> Json | None:
    """How many values lie beyond the fences. With half the rows alike there are no fences."""
    low, high = _fences(ordered)
    if low == high:
        return None
    below, within = ordered.searchsorted(low), ordered.searchsorted(high, side="right")
    return {"low": low, "high": high, "below": int(below), "above": len(ordered) - int(within)}


def histogram(ordered: Floats) -> list[Json]:
    """Bars of equal width, closed on the left. Outliers are left off, lest they squash the rest."""
    low, high = _fences(ordered)
    if low == high:
        low, high = _quantile(ordered, 0.001), _quantile(ordered, 0.999)
    shown = ordered[ordered.searchsorted(low) : ordered.searchsorted(high, side="right")]
    if len(shown) == 0:
        return []
    first, last = float(shown[0]), float(shown[-1])
    width = last / HISTOGRAM_BARS - first / HISTOGRAM_BARS
    if np.all(shown % 1 == 0):
        # Whole widths, or some bars would hold more whole numbers than others.
        width = float(math.floor(width) + 1)
    starts = np.unique(first + width * np.arange(HISTOGRAM_BARS))
    starts = starts[starts <= last]
    counts = np.diff(shown.searchsorted(starts), append=len(shown))
    bars = zip(starts.tolist(), counts.tolist(), strict=True)
    return [{"from": start, "to": start + width, "n": n} for start, n in bars]


def suspected_codes(ordered: Floats) -> list[float]:
    """Values that look like codes: a few negatives among counts, or nines far above the rest."""
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    values, counts = ordered[starts], np.diff(starts, append=len(ordered))
    return [*_negative_codes(values, counts), *_high_codes(values, counts)]


def _negative_codes(values: Floats, counts: np.ndarray) -> list[float]:
    split = int(values.searchsorted(0))
    codes, rest = values[:split], values[split:]
    if not 0 < split <= MOST_CODES or np.any(codes % 1) or counts[:split].max() < FEWEST_CODED:
        return []
    # A short scale that simply runs on through zero, such as −2 to 2, holds no codes.
    step = rest[1] - rest[0] if len(rest) > 1 else 1
    return codes.tolist() if len(rest) > 20 or -codes[-1] > 2 * step else []


def _high_codes(values: Floats, counts: np.ndarray) -> list[float]:
    split = len(values)
    while (
        split and len(values) - split < MOST_CODES and _NINES.fullmatch(f"{values[split - 1]:.15g}")
    ):
        split -= 1
    # The lowest of these may be a true value, as 95 is among ages that end in 99.
    for first in range(split, len(values)):
        often = counts[first:].max()
        detached = first == 0 or values[first] > 1.5 * values[first - 1]
        heaped = counts[first] >= max(counts.sum() / 100, 10 * counts[:first][-5:].max(initial=0))
        if often >= FEWEST_CODED and (detached or heaped):
            return list(values[first:].tolist())
    return []


def _fences(ordered: Floats) -> tuple[float, float]:
    lower, upper = _quantile(ordered, 0.25), _quantile(ordered, 0.75)
    return lower - FENCE * (upper - lower), upper + FENCE * (upper - lower)


def _quantile(ordered: Floats, share: float) -> float:
    """Interpolated as R does by default."""
    position = share * (len(ordered) - 1)
    low, high = float(ordered[math.floor(position)]), float(ordered[math.ceil(position)])
    return low + (high / 2 - low / 2) * (position % 1) * 2
