"""Where a number may be cut: at many places, each a number that is easy to read."""

import numpy as np

from cartera.core.arrays import Floats
from cartera.core.binning import even_bins
from cartera.core.features import Feature

FINE_BINS = 32
#: Risk often changes fastest at the ends, so these shares of the rows at each end are tried too.
TAILS = (0.006, 0.012, 0.025)


def candidate_edges(feature: Feature, values: Floats) -> tuple[float, ...]:
    """About equally many rows apart. Each may pass a quarter of a neighbouring bin to be round."""
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    if feature.special:
        ordered = ordered[~np.isin(ordered, feature.special)]
    if len(ordered) == 0:
        return ()
    depths = (np.array(TAILS) * len(ordered)).astype(np.intp)
    starts = np.concatenate(
        [
            ordered.searchsorted(even_bins(feature, ordered, FINE_BINS).edges),
            ordered.searchsorted(ordered[depths], side="right"),
            ordered.searchsorted(ordered[-1 - depths]),
        ]
    )
    starts = np.setdiff1d(starts, [0, len(ordered)])
    sizes = np.diff(starts, prepend=0, append=len(ordered))
    slack = np.minimum(sizes[:-1], sizes[1:]) // 4
    above, up_to = ordered[starts - slack - 1].tolist(), ordered[starts + slack].tolist()
    return tuple(sorted(set(map(roundest, above, up_to))))


def roundest(above: float, up_to: float) -> float:
    """A number in (above, up_to] with as few significant digits as can be."""
    if above < 0 <= up_to:
        return 0.0
    for digits in range(1, 16):
        for near in (up_to, above / 2 + up_to / 2):
            if above < (rounded := float(f"{near:.{digits}g}")) <= up_to:
                return rounded
    return up_to
