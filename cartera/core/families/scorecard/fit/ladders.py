"""The order that a field's points must keep: the riskier a bin, the fewer its points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import isotonic_regression

from cartera.core.arrays import Floats, Ints
from cartera.core.families.scorecard.fit.book import Tally
from cartera.core.families.scorecard.fit.classing import SENIOR_AGE, Classing
from cartera.core.families.scorecard.params import Direction

#: A bin's own bad rate is believed from this many rows, and from this many expected loans of
#: the rarer class.
CREDIBLE_ROWS = 20
CREDIBLE_EVENTS = 2


@dataclass(frozen=True)
class Ladder:
    """A field's bins on rungs, from the safest up. Bins on one rung get the same points."""

    position: int
    classing: Classing
    #: (bins,) the rung of each bin; -1 for a bin of which nothing is known.
    rungs: Ints
    #: (rungs,)
    tally: Tally

    @property
    def steps(self) -> int:
        return len(self.tally.rows) - 1

    def of_rows(self) -> Ints:
        """(rows,) the rung of each training row."""
        return self.rungs.take(self.classing.assigned)

    @cached_property
    def climb(self) -> Floats:
        """(rungs, steps) turns the steps between rungs into values whose mean in the book is 0."""
        climbed = np.tri(self.steps + 1, self.steps, -1)
        return np.asarray(climbed - self.tally.size @ climbed / self.tally.size.sum())


def ladder_of(position: int, classing: Classing, direction: Direction, is_age: bool) -> Ladder:
    bins, tally = classing.bins, classing.tally
    risk = _credible_rates(tally)
    if not bins.feature.is_category:
        intervals = risk[: bins.ordinary]
        intervals[:] = _shaped(intervals, tally.size[: bins.ordinary], direction)
        if is_age:
            first_senior = bins.edges.index(SENIOR_AGE) + 1
            intervals[first_senior:] = intervals[first_senior:].clip(
                max=intervals[:first_senior].min()
            )
    known = ~np.isnan(risk)
    distinct, found = np.unique(risk[known], return_inverse=True)
    rungs = np.full(bins.count, -1, dtype=np.int16)
    rungs[known] = found
    return Ladder(
        position, classing, rungs, tally[np.flatnonzero(known)].pooled(found, len(distinct))
    )


def _credible_rates(tally: Tally) -> Floats:
    """(bins,) the bad rates; NaN if empty. A thin bin is filled up with average loans."""
    rarer = min(tally.bad_rate, 1 - tally.bad_rate)
    lacking = np.maximum(max(CREDIBLE_ROWS, CREDIBLE_EVENTS / rarer) - tally.rows, 0)
    return np.where(tally.rows > 0, tally.shrunk_rates(lacking), np.nan)


def _shaped(risk: Floats, size: Floats, direction: Direction) -> Floats:
    """Pool the intervals that break the direction. An empty one follows the one below it."""
    filled = np.flatnonzero(~np.isnan(risk))
    if len(filled) == 0:
        return risk
    rates = risk[filled]
    if direction in ("rising", "falling"):
        rates = isotonic_regression(rates, weights=size[filled], increasing=direction == "rising").x
    return rates[np.maximum(filled.searchsorted(np.arange(len(risk)), side="right") - 1, 0)]
