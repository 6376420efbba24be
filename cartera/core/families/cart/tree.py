"""A tree in flat arrays, and the nodes and splits through which it is walked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cartera.core.arrays import Floats, Ints
from cartera.core.families.cart.records import LEFT, NEITHER, RIGHT, Records
from cartera.core.features import Feature

Sides = NDArray[np.int8]

#: Up to this many rows, a loop in Python is quicker than NumPy's calls.
FEW_ROWS = 24


@dataclass(frozen=True, slots=True)
class Split:
    """A question about one field. Its answer is `LEFT`, `RIGHT` or `NEITHER`."""

    feature: int
    threshold: float
    #: The sides for a number under the threshold and for any other. They are the same when the
    #: split asks only whether the field is blank.
    below: int
    above: int
    blank: int
    #: For a category: the side of each level, and then `NEITHER` for one never seen.
    levels: Sides | None
    #: The gain; for a surrogate, the agreement.
    merit: float
    adjusted: float

    def side(self, value: float) -> int:
        if value != value:
            return self.blank
        if self.levels is not None:
            return self.levels.item(int(value))
        return self.below if value < self.threshold else self.above

    def sides(self, values: Floats) -> Sides:
        """`side`, for many values."""
        is_blank = np.isnan(values)
        if self.levels is not None:
            sides = self.levels[np.fmax(values, -1).astype(np.intp)]
        else:
            sides = (values < self.threshold).view(np.int8) * (self.below - self.above) + self.above
        sides[is_blank] = self.blank
        return sides


class Node:
    """A row follows `split`; failing that, the first of `surrogates` that can place it; failing
    those, `majority`. If that too is `NEITHER`, the row ends here and takes this node's estimate.
    """

    def __init__(self, tree: "Tree", index: int) -> None:
        self.tree, self.index = tree, index
        record = tree.nodes[index].item()
        self.id: int = record[0]
        self._left: int = record[2]
        self.n: int = record[3]
        self.risk: float = record[4]
        self._first, self._competitors, self._surrogates = record[6:9]
        self.majority: int = record[9]
        #: None in a leaf.
        self.split = tree.split(self._first) if self._left else None

    @cached_property
    def left(self) -> "Node":
        return Node(self.tree, self._left)

    @cached_property
    def right(self) -> "Node":
        return Node(self.tree, self._left + 1)

    @cached_property
    def surrogates(self) -> list[Split]:
        first = self._first + 1 + self._competitors
        return [self.tree.split(first + each) for each in range(self._surrogates)]

    @property
    def competitors(self) -> list[Split]:
        return [self.tree.split(self._first + 1 + each) for each in range(self._competitors)]

    @property
    def children(self) -> tuple[tuple[int, "Node"], ...]:
        """Each side with its child; nothing in a leaf."""
        return ((LEFT, self.left), (RIGHT, self.right)) if self.split else ()

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, each before its left and then its right subtree."""
        yield self
        for _, child in self.children:
            yield from child.walk()

    def end_of(self, row: list[float]) -> int:
        """The index of the node in which one row ends."""
        node = self
        while split := node.split:
            side = split.side(row[split.feature]) or node._stand_in(row)
            if side == NEITHER:
                break
            node = node.left if side == LEFT else node.right
        return node.index

    def _stand_in(self, row: list[float]) -> int:
        sides = (split.side(row[split.feature]) for split in self.surrogates)
        return next(filter(None, sides), self.majority)

    def send(self, x: Floats, rows: Ints, ends: Ints) -> None:
        """`end_of` for these rows of `x`, written to `ends`."""
        if self.split is None:
            ends[rows] = self.index
            return
        if len(rows) <= FEW_ROWS:
            ends[rows] = [self.end_of(row) for row in x[rows].tolist()]
            return
        sides = self.split.sides(x[:, self.split.feature][rows])
        if not sides.all():
            unplaced = np.flatnonzero(sides == NEITHER)
            for split in self.surrogates:
                sides[unplaced] = split.sides(x[:, split.feature][rows[unplaced]])
                unplaced = unplaced[sides[unplaced] == NEITHER]
            sides[unplaced], ends[rows[unplaced]] = self.majority, self.index
        for side, child in self.children:
            child.send(x, rows.compress(sides == side), ends)


@dataclass(frozen=True)
class Tree:
    features: tuple[Feature, ...]
    #: As `records.py` lays them out.
    nodes: Records
    splits: Records
    levels: Sides
    #: (nodes,) the weight of each node's rows.
    weights: Floats
    #: (nodes,) the bad rate or the mean amount; or (nodes, classes) each class's share.
    observed: Floats
    #: What each node predicts, in the same shape.
    estimates: Floats
    #: How strongly the estimates were shrunk toward their ancestors'.
    shrinkage: float

    @cached_property
    def root(self) -> Node:
        return Node(self, 0)

    def split(self, index: int) -> Split:
        feature, threshold, below, above, blank, start, merit, adjusted = self.splits[index].item()
        levels = None
        if count := len(self.features[feature].levels):
            levels = np.zeros(count + 1, np.int8)
            levels[:count] = self.levels[start : start + count]
        return Split(feature, threshold, below, above, blank, levels, merit, adjusted)

    def ends(self, x: Floats) -> Ints:
        """(rows,) the index of the node in which each row ends."""
        if len(x) <= FEW_ROWS:
            return np.array([self.root.end_of(row) for row in x.tolist()], np.intp)
        ends = np.empty(len(x), np.intp)
        self.root.send(x, np.arange(len(x)), ends)
        return ends

    def pruned(self, complexity: float) -> "Tree":
        """The tree without the splits that are worth no more than this."""
        is_split = self.nodes["complexity"] > complexity
        kept = is_split[self.nodes["parent"]]
        kept[0] = True
        index, nodes, is_split = kept.cumsum() - 1, self.nodes[kept], is_split[kept]
        nodes["parent"], nodes["left"] = index[nodes["parent"]], index[nodes["left"]] * is_split
        nodes["competitors"] *= is_split
        nodes["surrogates"] *= is_split

        counts = is_split + nodes["competitors"] + nodes["surrogates"]
        splits = self.splits[_stretches(nodes["split"], counts)]
        nodes["split"] = counts.cumsum() - counts
        counts = np.array([len(feature.levels) for feature in self.features])[splits["feature"]]
        levels = self.levels[_stretches(splits["levels"], counts)]
        splits["levels"] = counts.cumsum() - counts
        return replace(
            self,
            nodes=nodes,
            splits=splits,
            levels=levels,
            weights=self.weights[kept],
            observed=self.observed[kept],
            estimates=self.estimates[kept],
        )

    @property
    def primaries(self) -> Records:
        return self.splits.take(self.nodes["split"][self.nodes["left"] > 0])

    @property
    def surrogates(self) -> Records:
        """Every surrogate, in the order of the nodes."""
        first = self.nodes["split"] + 1 + self.nodes["competitors"]
        return self.splits[_stretches(first, self.nodes["surrogates"])]

    def importance(self) -> Floats:
        """(features,) the gain of each one's splits, and its share of those that it can mimic."""
        primaries, surrogates, size = self.primaries, self.surrogates, len(self.features)
        mimicked = primaries["merit"].repeat(self.nodes["surrogates"][self.nodes["left"] > 0])
        own = np.bincount(primaries["feature"], primaries["merit"], size)
        shared = np.bincount(surrogates["feature"], mimicked * surrogates["adjusted"], size)
        return np.asarray(own + shared, np.float64)


def _stretches(starts: Ints, lengths: Ints) -> Ints:
    """The ranges with these starts and lengths, end to end."""
    return np.asarray(
        (starts - lengths.cumsum() + lengths).repeat(lengths) + np.arange(lengths.sum())
    )
