"""Forward, backward and stepwise selection of whole fields.

Each move is the one that refitting every candidate would choose. Most are never refitted: one
Newton step gives a floor under a candidate's deviance, and that is enough to rule it out.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from cartera.core.arrays import Floats, Ints, Json
from cartera.core.families.logit.fit import kernels
from cartera.core.families.logit.fit.design import independent, inverse_root, submatrix
from cartera.core.families.logit.fit.newton import ROUGH, Solution, maximise
from cartera.core.families.logit.fit.problem import Regression
from cartera.core.odds import sigmoid

#: Taken off each floor, in rows, for what a rough fit leaves inexact.
SLACK = 0.01
#: Between deviances as close as this, the order of the moves decides, and not rounding.
TIE = 1e-5

#: The lower, the better the move.
Cost = tuple[float, ...]
_NO_GAIN: Cost = (math.inf,)


@dataclass(frozen=True)
class Move:
    field: int
    enters: bool
    #: The fields after the move, and their independent terms' positions in the full design.
    fields: frozenset[int]
    positions: Ints


@dataclass(frozen=True)
class State:
    fields: frozenset[int]
    positions: Ints
    solution: Solution

    @property
    def deviance(self) -> float:
        return self.solution.point.deviance


def stepwise(
    regression: Regression, each_step: Callable[[], None]
) -> tuple[frozenset[int], list[Json]]:
    """The chosen fields, and a line for the start and for each move."""
    search = _Search(regression, each_step)
    everything = frozenset(range(len(regression.fields)))
    fields = everything if regression.params.start == "full" else regression.forced
    state = search.fit(fields, search.positions_of(fields))
    trace = [_line(regression, 0, None, state)]
    while (following := search.after(state)) is not None:
        trace.append(_line(regression, len(trace), state, following))
        state = following
    return state.fields, trace


def _line(regression: Regression, step: int, before: State | None, after: State) -> Json:
    move: Json = {"action": "start", "feature": None, "df": None, "statistic": None, "p": None}
    if before:
        (field,) = before.fields ^ after.fields
        df = abs(len(after.positions) - len(before.positions))
        statistic = abs(after.deviance - before.deviance)
        move = {
            "action": "enter" if field in after.fields else "remove",
            "feature": regression.names[field],
            "df": df,
            "statistic": statistic,
            "p": float(chdtrc(df, statistic)) if df else None,
        }
    terms = len(after.positions)
    return {"step": step, **move, "terms": terms, **regression.criteria(after.deviance, terms)}


class _Search:
    def __init__(self, regression: Regression, each_step: Callable[[], None]) -> None:
        self._regression, self._params, self._each_step = regression, regression.params, each_step
        self._price = regression.price_of_a_term(self._params.criterion)
        self._visited: set[frozenset[int]] = set()

    def positions_of(self, fields: frozenset[int]) -> Ints:
        offered = self._regression.offered_by(fields)
        return independent(self._regression.gram, offered) if self._any_collinear else offered

    def fit(self, fields: frozenset[int], positions: Ints, start: Floats | None = None) -> State:
        design, loans = self._regression.full.keep(positions), self._regression.loans
        solution = maximise(design, loans, None, start, ROUGH, self._each_step)
        return State(fields, positions, solution)

    def after(self, state: State) -> State | None:
        """The state after the best move, if any is worth making."""
        self._visited.add(state.fields)
        moves = []
        for move in self._moves(state):
            if len(move.positions) != len(state.positions):
                moves.append(move)
            elif not move.enters:  # The other fields say all that this one does.
                return self.fit(move.fields, move.positions)
        if not moves:
            return None

        steps, floors = self._foresee(state, moves)
        hopes = [self._cost(state, move, floor) for move, floor in zip(moves, floors, strict=True)]
        best, best_at, least = None, 0, _NO_GAIN
        for at in sorted(range(len(moves)), key=hopes.__getitem__):
            if hopes[at] >= least:
                break
            move = moves[at]
            tried = self.fit(move.fields, move.positions, self._start(state, move, steps[at]))
            handicap = (
                math.copysign(TIE * self._regression.loans.per_row, at - best_at) if best else 0.0
            )
            if self._cost(state, move, tried.deviance + handicap) < least:
                best, best_at, least = tried, at, self._cost(state, move, tried.deviance)
        return best

    @cached_property
    def _any_collinear(self) -> bool:
        everything = np.arange(len(self._regression.full))
        return len(independent(self._regression.gram, everything)) < len(everything)

    def _moves(self, state: State) -> Iterator[Move]:
        """Removals come first, from the last field back, so that of two twins the first stays."""
        selection = self._params.selection
        leaving = sorted(state.fields - self._regression.forced, reverse=True)
        entering = [at for at in range(len(self._regression.fields)) if at not in state.fields]
        for field in leaving * (selection != "forward") + entering * (selection != "backward"):
            if (fields := state.fields ^ {field}) not in self._visited:
                yield Move(field, field in fields, fields, self.positions_of(fields))

    def _cost(self, state: State, move: Move, deviance: float) -> Cost:
        """The cost of a move that leads to this deviance. It never falls as the deviance rises."""
        rise, added = deviance - state.deviance, len(move.positions) - len(state.positions)
        priced = rise + self._price * added
        if self._params.criterion != "lr":
            return (0, priced) if priced < -1e-7 else _NO_GAIN
        p = float(chdtrc(abs(added), max(-rise if move.enters else rise, 0)))
        if move.enters:  # Very small p-values are all 0, so the price settles ties.
            return (1, p, priced) if p < self._params.enter else _NO_GAIN
        return (0, -p, priced) if p > self._params.remove else _NO_GAIN

    def _foresee(self, state: State, moves: list[Move]) -> tuple[Floats, list[float]]:
        """Each move's first Newton step, (moves, full positions), and the floor of its deviance."""
        full, loans, point = self._regression.full, self._regression.loans, state.solution.point
        information, score = full.moments(point.variances, point.residuals)
        coefficients = np.zeros(len(full))
        coefficients[state.positions] = state.solution.coefficients
        target = score + (information * coefficients).sum(axis=1)
        steps, solved = np.tile(-coefficients, (len(moves), 1)), []
        for step, move in zip(steps, moves, strict=True):
            root = inverse_root(submatrix(information, move.positions))
            step[move.positions] += kernels.solve(root, target[move.positions])
            solved.append(root.diagonal().all())

        pd = sigmoid(point.log_odds)
        pulls = -2 * (steps * (target - score)).sum(axis=1)
        floors = []
        for move, change, pull, sound in zip(
            moves, full.times_each(steps), pulls.tolist(), solved, strict=True
        ):
            bound = kernels.divergence_bound(change, pd, loans.weights, ROUGH * loans.per_row)
            rise = _least_rise(move.enters, pull, *bound) if sound else -math.inf
            floors.append(state.deviance + rise - SLACK * loans.per_row)
        return steps, floors

    def _start(self, state: State, move: Move, step: Floats) -> Floats | None:
        """Where to start a refit. Separated estimates, or a long step, would be a poor start."""
        if state.solution.diverges:
            return None
        start = np.zeros(len(step))
        start[state.positions] = state.solution.coefficients
        if (abs(step[self._regression.full.is_indicator]) < 2).all():
            start += step
        return start[move.positions]


def _least_rise(enters: bool, pull: float, square: float, cube: float, share: float) -> float:
    """A floor under the rise in deviance, by duality.

    A Newton step d turns the present PDs into q = pd + pd·(1 - pd)·Xd, which meet the new model's
    score equations. If every q is a probability, the new deviance is at least twice their entropy,
    which is the present deviance + `pull` - 2·KL(q‖pd). When a field leaves, the present PDs meet
    those equations too, so any `share` of the step will do.
    """
    if enters:
        return pull - square - cube if share == 1 else -math.inf
    best = pull / (square + math.sqrt(square**2 + 3 * cube * pull)) if pull > 0 < square else 0.0
    share = min(share, best)
    return pull * share - square * share**2 - cube * share**3
