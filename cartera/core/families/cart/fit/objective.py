"""What a tree is grown to do: the parameters and the outcome, in the grower's terms."""

import math
from dataclasses import dataclass, replace

import numpy as np

from cartera.core.arrays import Floats
from cartera.core.errors import InvalidInput, listed, quoted
from cartera.core.families.cart.fit import grower
from cartera.core.families.cart.fit.complexity import accumulate_down
from cartera.core.families.cart.fit.grower import COUNT, MOMENT, WEIGHT, Grown, Target
from cartera.core.families.cart.params import CartParams
from cartera.core.families.cart.records import Records
from cartera.core.sample import Sample

CRITERIA = {
    "gini": grower.GINI,
    "information": grower.INFORMATION,
    "misclassification": grower.MISCLASSIFICATION,
}
#: With `probability`, a category with more levels than this must gain more than noise would.
FREE_LEVELS = 12
#: The shrinkages that cross-validation chooses from, in units of √rows. The first is the default.
SHRINKAGES = (4, 1, 2, 8, 16)
#: The search multiplies several weights and amounts together, which must not overflow.
LARGEST = 1e30


@dataclass(frozen=True)
class Objective:
    params: CartParams
    target: Target
    #: (classes,) each class's prior over its share of the book.
    tilt: Floats
    #: What was subtracted from the amounts, to keep their sums precise.
    origin: float
    is_amount: bool
    shrinkage: float

    @classmethod
    def of(cls, sample: Sample, params: CartParams) -> "Objective":
        _require_suitable(sample, params)
        is_amount = sample.outcome.kind == "number"
        origin = float(np.quantile(sample.y, 0.5, method="lower")) if is_amount else 0.0
        y = sample.y - origin
        label = np.zeros(len(y), np.uint8) if is_amount else y.astype(np.uint8)
        mass = np.column_stack([sample.weights, sample.weights * (y if is_amount else label > 0)])

        tilt = _tilt(sample, params)
        loss = 1 - np.eye(len(tilt))
        if params.loss:
            loss[0, 1], loss[1, 0] = params.loss.refused_good, params.loss.missed_bad
        factor = tilt if params.method == "class" else np.ones(len(tilt))
        if params.method == "class" and params.loss:
            factor = tilt * loss.sum(axis=1)
            factor /= np.average(factor[label], weights=sample.weights)
        target = Target(label, y, mass, factor, tilt[:, None] * loss)
        shrinkage = params.shrinkage or 0.0
        if params.chooses_shrinkage:
            shrinkage = SHRINKAGES[0] * math.sqrt(len(y))
        return cls(params, target, tilt, origin, is_amount, shrinkage)

    def candidates(self) -> list["Objective"]:
        """The variants that share these trees, for cross-validation to choose from."""
        if not self.params.chooses_shrinkage:
            return [self]
        return [replace(self, shrinkage=k * math.sqrt(len(self.target.y))) for k in SHRINKAGES]

    @property
    def classifies(self) -> bool:
        return self.params.method == "class"

    @property
    def cutoff(self) -> float | None:
        """The PD at which refusing and approving cost the same."""
        stated = self.classifies or self.params.loss or self.params.prior
        if self.is_amount or len(self.tilt) > 2 or not stated:
            return None
        refusing, approving = self.target.cost[0, 1], self.target.cost[1, 0]
        return float(refusing / (refusing + approving))

    def search(self) -> Records:
        """(1,) the grower's settings for the tree of all the rows."""
        params, target = self.params, self.target
        search = np.zeros(1, grower.SEARCH)
        minsplit, minbucket = _node_sizes(params, len(target.y))
        by_error = not self.classifies and params.split == "gini"
        search["criterion"] = grower.SQUARED_ERROR if by_error else CRITERIA[params.split]
        search["squared_risk"] = not self.classifies
        search["minsplit"], search["minbucket"] = max(minsplit, 2 * minbucket), minbucket
        search["maxdepth"], search["maxcompete"] = params.maxdepth, params.maxcompete
        search["maxsurrogate"] = 0 if params.learns_blanks else params.maxsurrogate
        search["learn_blanks"], search["keep_splits"] = params.learns_blanks, True
        search["free_levels"] = FREE_LEVELS if params.method == "probability" else len(target.y)
        search["plain"] = (
            not self.is_amount and len(self.tilt) == 2 and (target.mass[:, 0] == 1).all()
        )
        search["heaviest"] = target.factor.max()
        return search

    def observed(self, tallies: Floats) -> Floats:
        """(nodes,) the bad rate or the mean amount; or (nodes, classes) each class's share."""
        if len(self.tilt) == 2:
            return tallies[:, MOMENT] / tallies[:, WEIGHT] + self.origin
        return _shares(_class_weights(tallies))

    def estimates(self, grown: Grown) -> Floats:
        """What each node predicts, in the shape of `observed`."""
        if len(self.tilt) > 2:
            return _shares(_class_weights(grown.tallies) * self.tilt)
        rate = self.observed(grown.tallies)
        if not self.shrinkage:
            return rate
        # Hierarchical shrinkage: each step away from a parent is damped by the parent's size.
        parents = grown.nodes["parent"].copy()
        pd = (rate - rate[parents]) / (1 + self.shrinkage / grown.tallies[parents, COUNT])
        pd[0] = rate[0]
        accumulate_down(parents, pd)
        return np.asarray(pd)

    def predictions(self, grown: Grown) -> Floats:
        """(nodes,) what is compared with `target.y`: the class, or else the estimate."""
        estimates = self.estimates(grown)
        if not self.classifies:
            return estimates - self.origin
        chosen = estimates.argmax(axis=1) if self.cutoff is None else estimates > self.cutoff
        return np.asarray(chosen, np.float64)


def _class_weights(tallies: Floats) -> Floats:
    others = tallies[:, MOMENT:]
    return np.column_stack([np.maximum(tallies[:, WEIGHT] - others.sum(axis=1), 0), others])


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _node_sizes(params: CartParams, rows: int) -> tuple[int, int]:
    """`minsplit` and `minbucket`, each following from the other when it is not given."""
    if params.minsplit:
        return params.minsplit, params.minbucket or round(params.minsplit / 3)
    if params.minbucket:
        return 3 * params.minbucket, params.minbucket
    if params.method != "probability":
        return 20, 7
    minbucket = max(7, round(math.sqrt(rows) / 6))
    return max(20, 2 * minbucket), minbucket


def _tilt(sample: Sample, params: CartParams) -> Floats:
    names = sample.outcome.classes or ("good", "bad")
    if params.prior is None:
        return np.ones(len(names))
    if set(params.prior) != set(names):
        raise InvalidInput(f'"prior" needs a share for each of {listed(names)}.', "params.prior")
    book = np.bincount(sample.y.astype(np.intp), sample.weights, len(names))
    prior = np.array([params.prior[name] for name in names])
    return np.asarray(prior / np.where(book > 0, book / book.sum(), np.inf))


def _require_suitable(sample: Sample, params: CartParams) -> None:
    outcome = sample.outcome
    if params.loss and outcome.kind != "binary":
        raise InvalidInput(
            '"loss" needs good and bad loans. Name the label in "bad".', "params.loss"
        )
    if params.prior and outcome.kind == "number":
        raise InvalidInput('"prior" does not apply to an amount.', "params.prior")
    if not 1 / LARGEST <= sample.weights.min() <= sample.weights.max() <= LARGEST:
        message = f"A tree takes weights from {1 / LARGEST:g} to {LARGEST:g}."
        raise InvalidInput(message, "weight_column")
    if np.abs(sample.y).max() > LARGEST:
        raise InvalidInput(f"{quoted(outcome.column)} has amounts beyond {LARGEST:g}.", "target")
