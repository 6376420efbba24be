"""One tree on some of the rows: room for the grower, and the complexities of what it grew."""

import numpy as np

from cartera.core.arrays import Bools
from cartera.core.families.cart.fit.columns import Columns
from cartera.core.families.cart.fit.complexity import set_complexity
from cartera.core.families.cart.fit.grower import PENDING, Grown, Scratch, Target, grow
from cartera.core.families.cart.records import NODE, SPLIT, Records


def grow_tree(search: Records, columns: Columns, target: Target, held_out: Bools) -> Grown:
    """The tree of the rows that are not held out, with every node's complexity set."""
    settings, width = search[0], len(target.factor) + 1
    rows = len(held_out) - np.count_nonzero(held_out)
    most_nodes = 2 * max(1, min(rows // settings["minbucket"], 2 ** settings["maxdepth"]))
    splits_each = 1 + settings["maxcompete"] + settings["maxsurrogate"]
    splits_each = min(splits_each, 2 * len(columns.about))
    most_splits = splits_each * (most_nodes // 2 if settings["keep_splits"] else 1)
    # The worst case for the levels is far beyond the usual, so their room grows on demand.
    room, size = 2 * len(columns.values) + 64 * most_splits, 0
    while not size:
        grown = Grown(
            nodes=np.zeros(most_nodes, NODE),
            tallies=np.empty((most_nodes, width)),
            classes=np.empty(most_nodes),
            splits=np.empty(most_splits, SPLIT),
            levels=np.empty(room, np.int8),
            ends=np.empty(len(held_out), np.uint32),
        )
        state, scratch = search.copy(), _scratch(columns, held_out, settings["maxdepth"], width)
        size = grow(state, held_out, columns, target, scratch, grown)
        room *= 16
    # R keeps a split of classes that saves only rounding error, and its cp table shows it.
    noise = 0.0 if settings["replays"] else 1e-13
    set_complexity(grown.nodes[:size], settings["alpha"], noise, np.empty(size), np.empty(size))
    return Grown(
        grown.nodes[:size],
        grown.tallies[:size],
        grown.classes[:size],
        grown.splits[: state[0]["splits_used"]],
        grown.levels[: state[0]["levels_used"]],
        grown.ends[held_out],
    )


def _scratch(columns: Columns, held_out: Bools, depth: int, width: int) -> Scratch:
    rows, bins = len(held_out), len(columns.values)
    held = np.flatnonzero(held_out).astype(np.uint32)
    flat = np.empty((depth + 4, bins * width))
    return Scratch(
        lanes=np.empty((len(columns.lanes), rows - len(held) + 1), np.uint32),
        held=held,
        spare=np.empty(rows + 1, np.uint32),
        side=np.empty(rows, np.int8),
        pending=np.zeros(depth + 2, PENDING),
        histograms=flat.reshape(len(flat), bins, width),
        flat=flat,
        tallies=np.empty((3, width)),
        accounts=np.empty((bins + 2, width)),
        found=np.zeros(len(columns.about), SPLIT),
        found_levels=np.empty(bins, np.int8),
        is_tied=np.empty(len(columns.about), np.bool_),
        sequence=np.empty(bins + 1, np.uint32),
        keys=np.empty(bins),
    )
