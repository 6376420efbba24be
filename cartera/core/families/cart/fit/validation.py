"""Cross-validation: what each row of the cp table costs on rows that its tree did not see."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Bools, Floats, Ints
from cartera.core.families.cart.fit.columns import Columns, Rows
from cartera.core.families.cart.fit.complexity import add_losses
from cartera.core.families.cart.fit.growth import grow_tree
from cartera.core.families.cart.fit.objective import Objective
from cartera.core.families.cart.records import Records


@dataclass(frozen=True)
class Fold:
    """What is kept of a tree that was grown without one fold."""

    held_out: Bools
    #: The tree's share of the training weight, by which its thresholds are scaled.
    share: float
    nodes: Records
    estimates: Floats
    #: (held-out rows,) the node in which each ends.
    ends: Rows
    #: (nodes, 4) as `add_losses` leaves them.
    losses: Floats

    @classmethod
    def grow(
        cls, search: Records, columns: Columns, objective: Objective, held_out: Bools
    ) -> "Fold":
        target = objective.target
        weights = target.mass[:, 0]
        held_weights = weights[held_out]
        share = float((weights.sum() - held_weights.sum()) / weights.sum())
        search = search.copy()
        search["alpha"] *= share
        search["maxcompete"] = search["keep_splits"] = 0
        grown = grow_tree(search, columns, target, held_out)

        estimates = objective.estimates(grown.nodes, grown.tallies)
        predictions, losses = objective.predictions(estimates), np.zeros((len(grown.nodes), 4))
        cost = target.cost if objective.classifies else np.empty((0, 0))
        add_losses(
            grown.nodes, predictions, grown.ends, target.y[held_out], held_weights, cost, losses
        )
        return cls(held_out, share, grown.nodes, estimates, grown.ends, losses)

    def losses_at(self, thresholds: Floats) -> Floats:
        """(2, thresholds) Σ loss and Σ loss² when the tree is pruned at each falling threshold."""
        # A node is split from the first threshold under its complexity, and shows with its parent.
        split_from = np.searchsorted(-thresholds * self.share, -self.nodes["complexity"], "right")
        split_from[self.nodes["left"] == 0] = len(thresholds)
        shown_from = split_from[self.nodes["parent"]]
        shown_from[0] = 0
        size = len(thresholds) + 1
        changes = [
            np.bincount(shown_from, reaching, size)
            - np.bincount(split_from, reaching - ending, size)
            for reaching, ending in zip(self.losses.T[:2], self.losses.T[2:], strict=True)
        ]
        return np.cumsum(changes, axis=1)[:, :-1]

    def estimates_at(self, threshold: float) -> Floats:
        """(held-out rows,) the estimates of the tree pruned at this threshold."""
        parents: Ints = self.nodes["parent"]
        is_shown = self.nodes["complexity"][parents] > threshold * self.share
        leaf = np.where(is_shown, np.arange(len(parents)), parents)
        while not np.array_equal(higher := leaf[leaf], leaf):
            leaf = higher
        return self.estimates[leaf[self.ends]]


def typical_thresholds(complexities: Floats) -> Floats:
    """A threshold for each row of the table: the geometric mean of the range that selects it."""
    return np.append(10 * complexities[0], np.sqrt(complexities[:-1] * complexities[1:]))


def cross_validate(
    folds: Sequence[Fold], thresholds: Floats, weight: float
) -> tuple[Floats, Floats]:
    """The held-out loss at each threshold, and its standard error."""
    loss, squares = np.sum([fold.losses_at(thresholds) for fold in folds], axis=0)
    return np.maximum(loss, 0), np.sqrt(np.maximum(squares - loss * loss / weight, 0))
