"""From log-odds to whole points."""

from collections.abc import Sequence

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.families.scorecard.fit.book import Tally

#: How many ways of rounding are tried.
NUDGES = 64
#: An error that every applicant shares moves the book's mean PD, so it counts this much more.
BIAS_WEIGHT = 100


def whole_points(exact: Sequence[Floats], tallies: Sequence[Tally], base: float) -> list[Ints]:
    """Round each field's points, and spread the base so that the fields' lowest are level.

    Adding a fraction to all the points of a field before rounding keeps their order. Of many
    such nudges, the one is taken that changes the scores least.
    """
    nudges = np.arange(NUDGES)[:, None] / NUDGES
    rounded = [np.floor(points + nudges) for points in exact]
    bias, variance = np.zeros(NUDGES), np.zeros(NUDGES)
    for points, whole, tally in zip(exact, rounded, tallies, strict=True):
        rates = tally.shrunk_rates(tally.size.sum() / tally.rows.sum())
        sway = tally.size * rates * (1 - rates)
        mean = np.average(whole - points, axis=1, weights=sway)
        variance += np.average((whole - points - mean[:, None]) ** 2, axis=1, weights=sway)
        bias += mean
    bases = np.round(base - bias)
    best = np.argmin(variance + BIAS_WEIGHT * (bases + bias - base) ** 2)
    chosen = [whole[best].astype(np.int64) for whole in rounded]
    lowest, extra = divmod(int(bases[best] + sum(each.min() for each in chosen)), len(chosen))
    return [each - each.min() + lowest + (field < extra) for field, each in enumerate(chosen)]
