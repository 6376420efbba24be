"""Whether a field alone says more about default than noise would."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, xlogy

from cartera.core.arrays import Floats
from cartera.core.families.scorecard.fit.book import Tally

#: A course that turns, or a bin of blanks that differs, shows best in a few large intervals.
COARSE_BINS = 4


@dataclass(frozen=True)
class Evidence:
    #: How often noise would look as predictive.
    p: float
    #: The χ² of the bins, and what noise would reach on average.
    statistic: float
    degrees: int

    @property
    def noise_to_signal(self) -> float:
        return self.degrees / max(self.statistic - self.degrees, self.degrees / 10, 1)


def log_likelihood(good: Floats, bad: Floats) -> Floats:
    """Of each bin's outcomes, at the bin's own bad rate."""
    return np.asarray(xlogy(good, good) + xlogy(bad, bad) - xlogy(good + bad, good + bad))


def chi_square(tally: Tally) -> Evidence:
    """The test that the bins share one bad rate.

    In sparse bins Pearson's statistic and the likelihood ratio each flatter noise at times, so
    the lesser is taken.
    """
    filled = tally.rows > 0
    good, bad, size = tally.good[filled], tally.bad[filled], tally.size[filled]
    rate, degrees = tally.bad_rate, len(size) - 1
    pearson = np.sum((bad - size * rate) ** 2 / size) / (rate * (1 - rate))
    ratio = 2 * (log_likelihood(good, bad).sum() - log_likelihood(good.sum(), bad.sum()))
    statistic = max(float(min(pearson, ratio)), 0.0)
    return Evidence(float(chdtrc(degrees, statistic)) if degrees else 1.0, statistic, degrees)


def p_of_number(fine: Tally, intervals: int) -> float:
    """The best of three tests, with Bonferroni's correction: of a trend, and at two grains.

    They are made on the small bins, whose first `intervals` are in order. Bins that were merged
    for their outcomes would flatter noise.
    """
    if intervals <= 2:
        return chi_square(fine).p
    size, bad = fine.size[:intervals], fine.bad[:intervals]
    ranks = (np.cumsum(size) - size / 2) / size.sum()
    spread = size @ (ranks - 0.5) ** 2 * fine.bad_rate * (1 - fine.bad_rate)
    trend = chdtrc(1, (bad @ (ranks - 0.5)) ** 2 / spread) if spread else 1.0
    others = COARSE_BINS + np.arange(len(fine.rows) - intervals)
    coarse = fine.pooled(np.append((ranks * COARSE_BINS).astype(np.intp), others), 0)
    return min(3 * min(float(trend), chi_square(coarse).p, chi_square(fine).p), 1.0)
