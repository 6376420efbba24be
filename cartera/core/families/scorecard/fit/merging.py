"""The best way to merge a row of small bins into a few large ones, by dynamic programming."""

import numpy as np
from numba import njit

from cartera.core.arrays import Floats, Ints
from cartera.core.families.scorecard.fit.book import Tally
from cartera.core.families.scorecard.fit.evidence import log_likelihood
from cartera.core.families.scorecard.params import Direction

#: The log-likelihood that one more bin must gain, and one more turn in the bad rate's course.
BIN_COST = 0.25
TURN_COST = 3.0
#: A peak or a trough holds at least this share of the rows, so that luck cannot make a spike.
LEAST_TURN_SHARE = 0.05

FALLING, RISING = 0, 1


def best_cuts(tally: Tally, least_rows: float, most_bins: int, direction: Direction) -> list[int]:
    """The small bins at which a new large bin starts, the first aside."""
    rows, good, bad = (_spans(part) for part in (tally.rows, tally.good, tally.bad))
    large_enough = (rows >= least_rows) & (good + bad > 0)
    if len(tally.rows) < 2 or not large_enough[0, -1]:
        return []
    good, bad = good[large_enough], bad[large_enough]
    gain, rate = np.full(rows.shape, -np.inf), np.zeros(rows.shape)
    gain[large_enough], rate[large_enough] = log_likelihood(good, bad), bad / (good + bad)
    may_turn = (rows >= LEAST_TURN_SHARE * rows[0, -1]) & (direction == "auto")
    turn_cost = np.where(may_turn, TURN_COST, 0.0 if direction == "free" else np.inf)
    barred = np.where([direction == "rising", direction == "falling"], np.inf, 0.0)
    bin_cost = BIN_COST
    while len(cuts := _best_path(gain - bin_cost, rate, barred, turn_cost)) >= most_bins:
        bin_cost *= 1.4
    return sorted(cuts.tolist())


def _spans(counts: Floats) -> Floats:
    """[i, j] is the sum of counts[i:j]."""
    running = np.concatenate([[0], np.cumsum(counts)])
    return np.asarray(running - running[:, None])


@njit(cache=True, nogil=True)
def _best_path(gain: Floats, rate: Floats, barred: Floats, turn_cost: Floats) -> Ints:
    """The cuts with the greatest total gain, less the cost of their turns.

    `gain`, `rate` and `turn_cost` are those of the bin [i, j). `barred` is infinite for a direction
    in which the path may not start. best[d, i, j] is the most that the small bins before j can
    gain when the last large bin is [i, j) and the next step is to be in direction d.
    """
    m = len(gain) - 1
    best = np.empty((2, m + 1, m + 1))
    previous = np.empty((2, m + 1, m + 1), np.int64)
    arrived = np.empty((2, m + 1, m + 1), np.int64)
    reach, source = np.empty(2), np.empty(2, np.int64)
    for j in range(1, m + 1):
        for i in range(j):
            for d in range(2):
                reach[d], source[d] = -barred[d] if i == 0 else -np.inf, 0
            for h in range(i if gain[i, j] > -np.inf else 0):
                d = RISING if rate[i, j] > rate[h, i] else FALLING
                if best[d, h, i] > reach[d]:
                    reach[d], source[d] = best[d, h, i], h
            for d in range(2):
                turns = reach[1 - d] - turn_cost[i, j] > reach[d]
                came = 1 - d if turns else d
                best[d, i, j] = gain[i, j] + reach[came] - (turn_cost[i, j] if turns else 0.0)
                previous[d, i, j], arrived[d, i, j] = source[came], came

    d, i, j = 0, 0, m
    for last in range(m):
        for step in range(2):
            if best[step, last, m] > best[d, i, m]:
                d, i = step, last
    cuts, count = np.empty(m, np.int64), 0
    while i > 0:
        cuts[count] = i
        count += 1
        d, i, j = arrived[d, i, j], previous[d, i, j], i
    return cuts[:count]
