"""Grow the tree and its folds' trees, make the cp table, and choose a row of it."""

from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import replace

import numpy as np

from cartera.core.arrays import Bools, Floats
from cartera.core.families.cart.cptable import CpTable
from cartera.core.families.cart.fit.columns import code_columns
from cartera.core.families.cart.fit.grower import WEIGHT, Grown
from cartera.core.families.cart.fit.growth import grow_tree
from cartera.core.families.cart.fit.objective import Objective
from cartera.core.families.cart.fit.validation import Fold, cross_validate, typical_thresholds
from cartera.core.families.cart.model import CartModel
from cartera.core.families.cart.params import CartParams
from cartera.core.families.cart.prune import size_warnings
from cartera.core.families.cart.tree import Tree
from cartera.core.family import Fitted, Run
from cartera.core.sample import Sample, stratified_folds


def fit(sample: Sample, params: CartParams, run: Run) -> Fitted:
    objective = Objective.of(sample, params)
    pool = ThreadPoolExecutor(run.threads)
    try:
        grown, folds = _grow_all(sample, objective, run, pool)
    finally:
        pool.shutdown(cancel_futures=True)

    root_risk = float(grown.nodes["risk"][0])
    tree, complexities = _tree_of(grown, objective, sample)
    table = CpTable.of(tree.nodes, params.cp or 0.0)
    thresholds = typical_thresholds(complexities)
    if folds:
        loss, error = cross_validate(folds, thresholds, float(sample.weights.sum()))
        table = replace(table, xerror=loss / root_risk, xstd=error / root_risk)

    rule = params.pruning_rule
    row = table.row_by_rule(rule) if rule else table.row_by_cp(params.cp or 0.0)
    model = CartModel(tree, table, row, objective.cutoff)
    has_pd = folds and sample.outcome.kind == "binary"
    out_of_fold = _out_of_fold(folds, thresholds[row]) if has_pd else None
    return Fitted(model, size_warnings(model), out_of_fold)


def _grow_all(
    sample: Sample, objective: Objective, run: Run, pool: Executor
) -> tuple[Grown, list[Fold]]:
    columns, search = code_columns(sample, pool), objective.search()
    none = np.zeros(len(sample), np.bool_)
    if objective.params.cp:
        stump = search.copy()
        stump["maxdepth"] = 0
        root = grow_tree(stump, columns, objective.target, none).nodes[0]
        search["alpha"] = objective.params.cp * root["risk"]
    whole = pool.submit(grow_tree, search, columns, objective.target, none)
    folds = [
        pool.submit(Fold.grow, search, columns, objective, held_out)
        for held_out in _held_out(sample, objective.params.xval, run.seed)
    ]
    for done, _ in enumerate(as_completed([whole, *folds]), 1):  # type: ignore[var-annotated,arg-type]
        run.progress(done / (1 + len(folds)))
    return whole.result(), [fold.result() for fold in folds]


def _held_out(sample: Sample, count: int, seed: int) -> list[Bools]:
    if sample.folds is None and count == 0:
        return []
    folds = stratified_folds(sample.y, count, seed) if sample.folds is None else sample.folds
    return [folds == fold for fold in np.flatnonzero(np.bincount(folds))]


def _tree_of(grown: Grown, objective: Objective, sample: Sample) -> tuple[Tree, Floats]:
    """The nodes that are worth more than alpha, and their distinct complexities, falling."""
    nodes = grown.nodes
    tree = Tree(
        features=sample.features,
        nodes=nodes,
        splits=grown.splits,
        levels=grown.levels,
        weights=grown.tallies[:, WEIGHT],
        observed=objective.observed(grown.tallies),
        estimates=objective.estimates(nodes, grown.tallies),
    ).pruned(nodes["complexity"].min())
    return tree, np.unique(tree.nodes["complexity"])[::-1]


def _out_of_fold(folds: Sequence[Fold], threshold: float) -> Floats:
    pd = np.empty(len(folds[0].held_out))
    for fold in folds:
        pd[fold.held_out] = fold.estimates_at(threshold)
    return pd
