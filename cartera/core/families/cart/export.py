"""A tree in neutral terms, and the checks on one that is imported."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from cartera.core.exports.checks import (
    LARGEST,
    MOST_CELLS,
    About,
    Count,
    Items,
    Moderate,
    Part,
    Share,
    array_in,
    between,
    require,
)
from cartera.core.exports.description import Fork, Question
from cartera.core.families.cart.model import CartModel, load
from cartera.core.families.cart.records import LEFT, NEITHER, NODE, RIGHT, SPLIT
from cartera.core.families.cart.tree import Node, Split
from cartera.core.family import Artefact
from cartera.core.features import Feature

_CHILD = {LEFT: 0, RIGHT: 1, NEITHER: None}


def describe(model: CartModel) -> Fork:
    return _fork(model.tree.root)


def _fork(node: Node) -> Fork:
    pd = float(node.tree.estimates[node.index])
    if node.split is None:
        return Fork(node.id, pd)
    # What is still unplaced at the end follows the majority, so that side is asked about last
    # by each split, and not at all by the last ones.
    asked = [
        pair
        for split in (node.split, *node.surrogates)
        for pair in sorted(
            _questions(split, node.tree.features[split.feature]),
            key=lambda pair: pair[1] == node.majority,
        )
    ]
    while asked and asked[-1][1] == node.majority:
        asked.pop()
    questions = [(question, int(side == RIGHT)) for question, side in asked]
    children = (_fork(node.left), _fork(node.right))
    return Fork(node.id, pd, children, questions, _CHILD[node.majority])


def _questions(split: Split, feature: Feature) -> Iterator[tuple[Question, int]]:
    """No two of them are true of one value."""
    if split.levels is not None:
        for side in (LEFT, RIGHT):
            if levels := [feature.levels[at] for at in np.flatnonzero(split.levels == side)]:
                yield Question(feature, "among", levels=levels), side
    elif split.below == split.above:
        yield Question(feature, "present"), split.below
    else:
        yield Question(feature, "below", split.threshold), split.below
        yield Question(feature, "at_least", split.threshold), split.above
    if split.blank != NEITHER:
        yield Question(feature, "blank"), split.blank


_Errors = Items[Annotated[float, Field(ge=0, le=LARGEST)]]


class _Table(Part):
    cp: Annotated[Items[Moderate], Field(min_length=1)]
    complexity: Items[float]
    nsplit: Items[Count]
    rel_error: _Errors
    xerror: _Errors | None = None
    xstd: _Errors | None = None


class _Stored(Part):
    cptable: _Table
    row: Count
    cutoff: Share | None
    shrinkage: Moderate


def checked(artefact: Artefact, about: About) -> Artefact:
    stored = _Stored.parse(artefact.document, "model.model")
    table = stored.cptable.model_dump(exclude_none=True)
    rows = len(stored.cptable.cp)
    require({len(column) for column in table.values()} == {rows}, "its cp table is uneven")
    require(stored.row < rows, "the tree that it serves is not in its cp table")
    sound = Artefact(stored.model_dump() | {"cptable": table}, _arrays(artefact, about))
    _check_nodes(sound)
    _check_splits(sound, about)
    _check_pruning(sound, stored.cptable)
    model = load(sound, about.features)
    width = len(np.unique(model.grown.primaries["feature"]))
    require(len(model.grown.nodes) * width <= MOST_CELLS, "its tree is too large")
    return sound


def _arrays(artefact: Artefact, about: About) -> dict[str, np.ndarray]:
    nodes = len(array_in(artefact, "node_id", np.int64, None))
    splits = len(array_in(artefact, "split_feature", np.int64, None))
    arrays = {
        f"{prefix}_{name}": array_in(artefact, f"{prefix}_{name}", layout[name], count)
        for prefix, layout, count in (("node", NODE, nodes), ("split", SPLIT, splits))
        for name in layout.names or ()
    }
    arrays["levels"] = array_in(artefact, "levels", np.int8, None, most=RIGHT)
    arrays["weights"] = array_in(artefact, "weights", np.float64, nodes)
    shape = (nodes, len(about.outcome.classes)) if about.outcome.classes else (nodes,)
    for name in ("observed", "estimates"):
        arrays[name] = array_in(artefact, name, np.float64, *shape, most=LARGEST)
        is_share = between(arrays[name], 0, 1)
        require(is_share or about.outcome.kind == "number", "a probability is not from 0 to 1")
    return arrays


def _check_nodes(artefact: Artefact) -> None:
    """That every index is in range. `load` sees that the nodes then form a tree."""
    node = {name: artefact.arrays[f"node_{name}"] for name in NODE.names or ()}
    count, splits = len(node["id"]), len(artefact.arrays["split_feature"])
    is_linked = count and between(node["left"], 0, count - 1) and node["parent"][0] == 0
    require(is_linked and between(node["parent"], 0, count - 1), "its nodes do not form a tree")
    counted = all(between(node[name], 0, splits) for name in ("competitors", "surrogates"))
    own = (1 + node["competitors"] + node["surrogates"]) * (node["left"] > 0)
    is_inside = between(node["split"][own > 0], 0, splits - own[own > 0]) and own.sum() <= splits
    require(counted and is_inside, "a node names a split that is not there")
    require(between(node["majority"], LEFT, RIGHT), "a node has a third side")
    require(between(node["n"], 1, 2**40), "a node has no rows")
    require(between(node["risk"], -(LARGEST**3), LARGEST**3), "a node's risk is out of range")


def _check_splits(artefact: Artefact, about: About) -> None:
    split = {name: artefact.arrays[f"split_{name}"] for name in SPLIT.names or ()}
    require(between(split["feature"], 0, len(about.features) - 1), "a split has no feature")
    sides = np.array([split["below"], split["above"], split["blank"]])
    counts = np.array([len(feature.levels) for feature in about.features])[split["feature"]]
    is_number, pool = counts == 0, len(artefact.arrays["levels"])
    has_sides = between(sides, LEFT, RIGHT) and sides[:2, is_number].all()
    require(has_sides, "a split has a third side")
    compares = is_number & (split["below"] != split["above"])
    require(np.isfinite(split["threshold"][compares]).all(), "a threshold is not a number")
    is_inside = between(split["levels"][~is_number], 0, pool - counts[~is_number])
    require(is_inside and counts.sum() <= pool, "a split names levels that are not there")
    gains = between(split["merit"], 0, LARGEST**3) and between(split["adjusted"], 0, 1 + 1e-9)
    require(gains, "a split's gain is out of range")


def _check_pruning(artefact: Artefact, table: _Table) -> None:
    """That each row of the table is a tree: no leaf is split, nor a node without its parent."""
    complexity, is_leaf = artefact.arrays["node_complexity"], artefact.arrays["node_left"] == 0
    is_nested = (complexity <= complexity[artefact.arrays["node_parent"]]).all()
    require(
        is_nested and (complexity[is_leaf] <= min(table.complexity)).all(), "it cannot be pruned"
    )
    sizes = len(complexity) - np.sort(complexity).searchsorted(table.complexity, side="right")
    require(sizes.tolist() == table.nsplit, "its cp table is not that of its tree")
