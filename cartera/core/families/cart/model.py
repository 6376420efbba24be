"""A fitted tree: the whole grown tree, its cp table, and the row of it that is served."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cartera.core.arrays import Floats, Json
from cartera.core.errors import InvalidInput
from cartera.core.families.cart.conditions import Path, branches
from cartera.core.families.cart.cptable import CpTable
from cartera.core.families.cart.records import NODE, SPLIT, Records
from cartera.core.families.cart.tree import Node, Tree
from cartera.core.family import Artefact, Model
from cartera.core.features import Feature

TREE_ARRAYS = ("levels", "weights", "observed", "estimates")


class CartModel(Model):
    def __init__(self, grown: Tree, table: CpTable, row: int, cutoff: float | None) -> None:
        self.features, self.grown, self.table, self.row = grown.features, grown, table, row
        self._cutoff = cutoff
        #: The tree that is served.
        self.tree = grown.pruned(table.complexity[row])

    def at_row(self, row: int) -> "CartModel":
        return CartModel(self.grown, self.table, row, self._cutoff)

    def predict(self, x: Floats) -> Floats:
        return self.tree.estimates[self.tree.ends(x)]

    def contributions(self, x: Floats) -> Floats:
        """Each step on a row's path moves the PD, and is put down to the field of its split."""
        parts = np.zeros((len(x), len(self.features)))
        parts[:, self._used] = self._path_sums[self.tree.ends(x)]
        return parts

    def path(self, row: Floats) -> Sequence[Json]:
        """Each node from the root to the row's own, with the condition on the branch to it."""
        end = int(self.tree.nodes["id"][self.tree.ends(row[None])[0]])
        node = self.tree.root
        known: Path = {}
        steps = [self._step(node, "all loans")]
        # After its leading 1, a node's number in binary spells the turns that lead to it.
        for turn in f"{end:b}"[1:]:
            is_placed = node.split is not None and node.split.side(row[node.split.feature])
            node, condition, known = list(branches(node, known))[int(turn)]
            aside = "" if is_placed else " (presumed: the value is blank or new here)"
            steps.append(self._step(node, f"{condition}{aside}"))
        return steps

    def _step(self, node: Node, condition: str) -> Json:
        return {"condition": condition, "n": node.n, "pd": float(self.riskiness[node.index])}

    @cached_property
    def riskiness(self) -> Floats:
        """(nodes,) the estimate as one number: with several classes, their mean position."""
        estimates = self.tree.estimates
        if estimates.ndim == 1:
            return estimates
        return np.asarray((estimates * np.arange(estimates.shape[1])).sum(axis=1))

    @cached_property
    def _path_sums(self) -> Floats:
        """(nodes, used features)"""
        tree, nodes, estimates = self.tree, self.tree.nodes, self.riskiness
        sums = np.zeros((len(nodes), len(self._used)))
        depths = np.frexp(nodes["id"])[1] - 1
        for depth in range(1, depths.max() + 1):
            children = np.flatnonzero(depths == depth)
            parents = nodes["parent"][children]
            asked = self._used.searchsorted(tree.splits["feature"][nodes["split"][parents]])
            sums[children] = sums[parents]
            sums[children, asked] += estimates[children] - estimates[parents]
        return sums

    @cached_property
    def _used(self) -> NDArray[np.int64]:
        return np.unique(self.tree.primaries["feature"])

    @property
    def used(self) -> Sequence[int]:
        return [int(position) for position in self._used]

    @property
    def selected(self) -> Sequence[int]:
        """A tree chooses at each split, so it leaves no feature out."""
        return range(len(self.features))

    @cached_property
    def consulted(self) -> Sequence[int]:
        return sorted({*self.used, *self.tree.surrogates["feature"].tolist()})

    @property
    def cutoff(self) -> float | None:
        return self._cutoff

    @property
    def nsplit(self) -> int:
        return int(self.table.nsplit[self.row])

    def summary(self) -> Json:
        return {
            "nsplit": self.nsplit,
            "cp": float(self.table.cp[self.row]),
            "depth": int(self.tree.nodes["id"].max()).bit_length() - 1,
            "shrinkage": self.grown.shrinkage,
        }

    def artefact(self) -> Artefact:
        arrays = {name: getattr(self.grown, name) for name in TREE_ARRAYS}
        arrays |= _fields("node", self.grown.nodes) | _fields("split", self.grown.splits)
        table = {name: each.tolist() for name, each in vars(self.table).items() if each is not None}
        settings = {"row": self.row, "cutoff": self._cutoff, "shrinkage": self.grown.shrinkage}
        return Artefact({"cptable": table, **settings}, arrays)


def load(artefact: Artefact, features: tuple[Feature, ...]) -> CartModel:
    stored, arrays = artefact.document, artefact.arrays
    nodes, splits = _records("node", NODE, arrays), _records("split", SPLIT, arrays)
    plain = {name: arrays[name] for name in TREE_ARRAYS}
    grown = Tree(features, nodes, splits, shrinkage=stored["shrinkage"], **plain)
    if not _is_sound(grown):
        raise InvalidInput("The stored tree is damaged: its nodes do not form a tree.", "model")
    table = CpTable(**{name: np.array(column) for name, column in stored["cptable"].items()})
    return CartModel(grown, table, stored["row"], stored["cutoff"])


def _is_sound(tree: Tree) -> bool:
    """Whether every walk ends, at an estimate. An imported file may hold anything."""
    nodes, parents = tree.nodes, np.flatnonzero(tree.nodes["left"])
    children = nodes["left"][parents, None] + (0, 1)
    return bool(
        np.array_equal(np.sort(children, axis=None), np.arange(1, len(nodes)))
        and nodes["id"][0] == 1
        and nodes["id"].max() < 2**31
        and (nodes["id"][children] == 2 * nodes["id"][parents, None] + (0, 1)).all()
        and (nodes["parent"][children] == parents[:, None]).all()
        and np.isin(tree.splits["feature"], range(len(tree.features))).all()
        and len(tree.estimates) == len(nodes)
        and np.isfinite(tree.estimates).all()
    )


def _fields(prefix: str, records: Records) -> dict[str, NDArray[Any]]:
    return {f"{prefix}_{name}": records[name].copy() for name in records.dtype.names or ()}


def _records(prefix: str, layout: np.dtype[Any], arrays: Mapping[str, NDArray[Any]]) -> Records:
    columns = [arrays[f"{prefix}_{name}"] for name in layout.names or ()]
    return np.asarray(np.rec.fromarrays(columns, dtype=layout))
