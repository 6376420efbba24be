"""One penalised logit for the values of all the bins of all the fields.

The unknowns are an intercept and the steps in log-odds from each rung of a ladder to the next.
No step may be negative, which is all that it takes to keep every field's points in order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.special import logit

from cartera.core.arrays import Floats, Ints
from cartera.core.binning import weight_of_evidence
from cartera.core.families.scorecard.fit.book import Book
from cartera.core.families.scorecard.fit.ladders import Ladder
from cartera.core.families.scorecard.fit.nonnegative import minimise
from cartera.core.families.scorecard.fit.sums import add_by_pair, add_by_rung, sum_of_rungs
from cartera.core.odds import sigmoid

#: The prior precision of a bin's log-odds about 0, and about its field's weight-of-evidence shape.
RIDGE = 1.0
SHAPE = 50.0
#: The fit ends when Newton's next move would gain less log-likelihood than this.
SETTLED = 1e-3
MOST_ITERATIONS = 50
INTERCEPT = -1


@dataclass(frozen=True)
class Solution:
    ladders: Sequence[Ladder]
    #: (unknowns,) the intercept, then each ladder's steps in turn.
    unknowns: Floats
    #: (unknowns, unknowns) the curvature of the penalised loss, and the penalty's part of it.
    curvature: Floats
    penalty: Floats
    #: (rows,) of default.
    log_odds: Floats

    @property
    def owners(self) -> Ints:
        """(unknowns,) the ladder of each."""
        counts = [1, *(ladder.steps for ladder in self.ladders)]
        return np.repeat(np.arange(INTERCEPT, len(self.ladders)), counts)

    def values(self) -> list[Floats]:
        """For each ladder, (rungs,) the log-odds that each rung adds."""
        owners = self.owners
        return [each.climb @ self.unknowns[owners == at] for at, each in enumerate(self.ladders)]


def fit_jointly(
    ladders: Sequence[Ladder], book: Book, start: Floats | None, tick: Callable[[], None]
) -> Solution:
    """Newton's method, with each move kept within the bounds and halved until it gains."""
    problem = _Problem(ladders, book)
    unknowns = problem.without_steps() if start is None else start
    is_step = np.arange(len(unknowns)) > 0
    loss, log_odds = problem.loss(unknowns)
    for _ in range(MOST_ITERATIONS):
        tick()
        slope, curvature = problem.derivatives(unknowns, log_odds)
        move = minimise(curvature, curvature @ unknowns - slope, is_step, unknowns) - unknowns
        if -slope @ move / 2 < SETTLED:
            break
        while (trial := problem.loss(unknowns + move))[0] > loss:
            move /= 2
        unknowns, (loss, log_odds) = unknowns + move, trial
    return Solution(ladders, unknowns, curvature, problem.penalty, log_odds)


class _Problem:
    """The negative log-likelihood plus the penalty, as a function of the unknowns."""

    def __init__(self, ladders: Sequence[Ladder], book: Book) -> None:
        self._y, self._weights = book.is_bad.astype(np.float64), book.weights
        self._rungs = _rungs_of_rows(ladders)
        self.penalty = block_diag(0.0, *map(_penalty, ladders))
        climbs = block_diag(*(ladder.climb for ladder in ladders))
        # Every loan is on one rung of the first ladder, so those rungs can carry the intercept.
        self._basis = np.column_stack([np.arange(len(climbs)) <= ladders[0].steps, climbs])

    def without_steps(self) -> Floats:
        unknowns = np.zeros(len(self.penalty))
        unknowns[0] = logit(np.average(self._y, weights=self._weights))
        return unknowns

    def loss(self, unknowns: Floats) -> tuple[float, Floats]:
        """The loss, and (rows,) the log-odds."""
        log_odds = np.empty(len(self._y))
        sum_of_rungs(self._rungs, self._basis @ unknowns, log_odds)
        softplus = np.log(1 + np.exp(-np.abs(log_odds))) + np.maximum(log_odds, 0)
        misfit = self._weights @ (softplus - self._y * log_odds)
        return float(misfit + unknowns @ self.penalty @ unknowns / 2), log_odds

    def derivatives(self, unknowns: Floats, log_odds: Floats) -> tuple[Floats, Floats]:
        pd, rungs = sigmoid(log_odds), len(self._basis)
        residuals, lower = np.zeros(rungs), np.zeros((rungs, rungs))
        add_by_rung(self._rungs, self._weights * (pd - self._y), residuals)
        add_by_pair(self._rungs, self._weights * pd * (1 - pd), lower)
        information = lower + np.tril(lower, -1).T
        slope = self._basis.T @ residuals + self.penalty @ unknowns
        return slope, self._basis.T @ information @ self._basis + self.penalty


def _rungs_of_rows(ladders: Sequence[Ladder]) -> Ints:
    """(rows, ladders) each loan's rungs, numbered through all the ladders."""
    rungs = np.empty((len(ladders[0].classing.assigned), len(ladders)), dtype=np.int16)
    first = 0
    for column, ladder in enumerate(ladders):
        rungs[:, column] = ladder.of_rows() + first
        first += ladder.steps + 1
    return rungs


def _penalty(ladder: Ladder) -> Floats:
    """(steps, steps) the prior precision of a ladder's steps.

    The values are drawn toward a multiple of the weights of evidence, so a bin departs from the
    classic scorecard only as far as its loans insist. They are also drawn toward 0, by the share
    of the field's evidence that noise would have given (as James and Stein shrink).
    """
    tally, climb, evidence = ladder.tally, ladder.climb, ladder.classing.evidence
    shape = climb @ np.diff(weight_of_evidence(tally.good, tally.bad))
    off_shape = np.eye(len(shape)) - np.outer(shape, shape) / (shape @ shape or 1.0)
    information = tally.size * tally.bad_rate * (1 - tally.bad_rate)
    return (
        climb.T
        @ (SHAPE * off_shape + np.diag(RIDGE + evidence.noise_to_signal * information))
        @ climb
    )
