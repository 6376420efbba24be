"""Cross-validation: what each row of the cp table costs on rows that its tree did not see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Bools, Floats, Ints
from cartera.core.families.cart.fit.columns import Columns
from cartera.core.families.cart.fit.complexity import add_losses
from cartera.core.families.cart.fit.grower import Grown
from cartera.core.families.cart.fit.growth import grow_tree
from cartera.core.families.cart.fit.objective import Objective
from cartera.core.families.cart.records import Records


@dataclass(frozen=True)
class Fold:
    """A tree that was grown without one fold, and that fold's rows."""

    grown: Grown
    #: The tree's share of the training weight, by which its thresholds are scaled.
    share: float
    rows: Ints
    y: Floats
    weights: Floats

    @classmethod
    def grow(
        cls, search: Records, columns: Columns, objective: Objective, held_out: Bools
    ) -> "Fold":
        target, rows = objective.target, np.flatnonzero(held_out)
        weights, total = target.mass[rows, 0], target.mass[:, 0].sum()
        share = float((total - weights.sum()) / total)
        search = search.copy()
        search["alpha"] *= share
        search["maxcompete"] = search["keep_splits"] = 0
        return cls(
            grow_tree(search, columns, target, held_out), share, rows, target.y[rows], weights
        )

    def losses_at(self, thresholds: Floats, objective: Objective) -> Floats:
        """(2, thresholds) Σ loss and Σ loss² when the tree is pruned at each falling threshold."""
        nodes, sums = self.grown.nodes, np.zeros((len(self.grown.nodes), 2))
        cost = objective.cost if objective.classifies else np.empty((0, 0))
        predictions = objective.predictions(self.grown)
        add_losses(nodes, predictions, self.grown.ends, self.y, self.weights, cost, sums)

        # A node is a leaf from when its parent is split until the threshold is under its own.
        size = len(thresholds) + 1
        until = np.searchsorted(-thresholds * self.share, -nodes["complexity"], "right")
        until[nodes["left"] == 0] = len(thresholds)
        since = until[nodes["parent"]]
        since[0] = 0
        changes = [
            np.bincount(since, each, size) - np.bincount(until, each, size) for each in sums.T
        ]
        return np.cumsum(changes, axis=1)[:, :-1]

    def estimates_at(self, threshold: float, objective: Objective) -> Floats:
        """(held-out rows,) the estimates of the tree pruned at this threshold."""
        parents = self.grown.nodes["parent"]
        is_shown = self.grown.nodes["complexity"][parents] > threshold * self.share
        leaf = np.where(is_shown, np.arange(len(parents)), parents)
        while not np.array_equal(higher := leaf[leaf], leaf):
            leaf = higher
        return objective.estimates(self.grown)[leaf[self.grown.ends]]


@dataclass(frozen=True)
class Validation:
    """The held-out loss of each row of the cp table, with its standard error."""

    objective: Objective
    folds: Sequence[Fold]
    thresholds: Floats
    loss: Floats
    error: Floats

    @classmethod
    def of(cls, objective: Objective, folds: Sequence[Fold], complexities: Floats) -> "Validation":
        # Each row is tried at the geometric mean of the range of complexities that selects it.
        thresholds = np.append(10 * complexities[0], np.sqrt(complexities[:-1] * complexities[1:]))
        loss, squares = np.sum([fold.losses_at(thresholds, objective) for fold in folds], axis=0)
        variance = squares - loss * loss / objective.target.mass[:, 0].sum()
        return cls(
            objective, folds, thresholds, np.maximum(loss, 0), np.sqrt(np.maximum(variance, 0))
        )

    def out_of_fold(self, row: int) -> Floats:
        """(rows,) each training row's PD from the tree that did not see it."""
        pd = np.empty(len(self.objective.target.y))
        for fold in self.folds:
            pd[fold.rows] = fold.estimates_at(self.thresholds[row], self.objective)
        return pd
