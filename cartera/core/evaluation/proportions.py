"""Shares, and how sure we are of them.

A weight says how much of the book a row stands for, not how often it was observed. So estimates
are weighted, while intervals and tests rest on the effective number of rows, and do not change
when every weight is multiplied by the same number.
"""

import math

import numpy as np
from scipy.special import betainc, betaincinv, chdtrc

from cartera.core.arrays import Bools, Floats


def ratio(part: float, whole: float) -> float:
    """NaN where there is nothing to divide by."""
    return float(part / whole) if whole else math.nan


def weighted_mean(values: Floats | Bools, weights: Floats) -> float:
    return ratio(np.sum(values * weights), np.sum(weights))


def effective_rows(weights: Floats) -> float:
    """Kish's count: how many rows of equal weight would be as informative as these."""
    return ratio(np.sum(weights) ** 2, np.sum(weights**2))


def exact_interval(share: float, rows: float) -> list[float]:
    """Clopper and Pearson's 95% interval."""
    hits, misses = share * rows, (1 - share) * rows
    low = 0 if hits <= 0 else betaincinv(hits, misses + 1, 0.025)
    high = 1 if misses <= 0 else betaincinv(hits + 1, misses, 0.975)
    return [float(low), float(high)]


def exceeds_p(share: float, rows: float, chance: float) -> float:
    """The binomial probability of at least this share, if the true one is `chance`."""
    hits = share * rows
    return 1.0 if hits <= 0 else float(betainc(hits, rows - hits + 1, chance))


def mcnemar_p(one_way: Bools, other_way: Bools, weights: Floats) -> float:
    """Whether two kinds of disagreement are equally common, with the continuity correction."""
    these, those = weights[one_way], weights[other_way]
    squares = np.sum(these**2) + np.sum(those**2)
    one_row = ratio(squares, these.sum() + those.sum())
    gap = np.maximum(abs(these.sum() - those.sum()) - one_row, 0)
    return float(chdtrc(1, ratio(gap**2, squares)))
