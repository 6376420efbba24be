"""Grow the tree and its folds' trees, make the cp table, and choose a row of it."""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from cartera.core.arrays import Bools
from cartera.core.families.cart.cptable import CpTable
from cartera.core.families.cart.fit.columns import code_columns
from cartera.core.families.cart.fit.grower import WEIGHT, Grown
from cartera.core.families.cart.fit.growth import grow_tree
from cartera.core.families.cart.fit.objective import Objective
from cartera.core.families.cart.fit.validation import Fold, Validation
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
        table = CpTable.of(grown.nodes, params.cp or 0.0)
        candidates = objective.candidates() if folds else []
        tried = list(
            pool.map(lambda each: Validation.of(each, folds, table.complexity), candidates)
        )
    finally:
        pool.shutdown(cancel_futures=True)

    if best := min(tried, key=lambda each: each.loss.min(), default=None):
        objective, root_risk = best.objective, grown.nodes["risk"][0]
        table = replace(table, xerror=best.loss / root_risk, xstd=best.error / root_risk)
    rule = params.pruning_rule
    row = table.row_by_rule(rule) if rule else table.row_by_cp(params.cp or 0.0)
    tree = _tree_of(grown, objective, sample).pruned(table.complexity[-1])
    model = CartModel(tree, table, row, objective.cutoff)
    out_of_fold = best.out_of_fold(row) if best and sample.outcome.kind == "binary" else None
    return Fitted(model, size_warnings(model), out_of_fold)


def _grow_all(
    sample: Sample, objective: Objective, run: Run, pool: Executor
) -> tuple[Grown, list[Fold]]:
    columns, search = code_columns(sample, objective.replays, pool), objective.search()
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
    for done, fold in enumerate(folds):
        run.progress(done / len(folds))
        fold.result()
    return whole.result(), [fold.result() for fold in folds]


def _held_out(sample: Sample, count: int, seed: int) -> list[Bools]:
    if sample.folds is None and count == 0:
        return []
    folds = stratified_folds(sample.y, count, seed) if sample.folds is None else sample.folds
    return [folds == fold for fold in np.flatnonzero(np.bincount(folds))]


def _tree_of(grown: Grown, objective: Objective, sample: Sample) -> Tree:
    return Tree(
        features=sample.features,
        nodes=grown.nodes,
        splits=grown.splits,
        levels=grown.levels,
        weights=grown.tallies[:, WEIGHT],
        observed=objective.observed(grown.tallies),
        estimates=objective.estimates(grown),
        shrinkage=objective.shrinkage,
    )
