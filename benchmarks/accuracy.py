"""Held-out AUC with default settings: the mean of five folds, by row index mod 5."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.harness import Result
from cartera.core.recipe import Recipe
from cartera.core.tables.table import Table
from cartera.core.training import train
from tests.support.public import BOOKS, public_table

FOLDS = 5


def held_out(family: str, book: str) -> tuple[float, float]:
    """The mean AUC, and the mean PD's distance from the bad rate in standard errors."""
    table = public_table(BOOKS[book].file)
    recipe = Recipe(target=BOOKS[book].target, bad=BOOKS[book].bad, family=family)
    fold = np.arange(table.rows) % FOLDS
    tests = [
        train(_rows(table, fold != each), recipe, _rows(table, fold == each)).test
        for each in range(FOLDS)
    ]
    pd, y = np.concatenate([t.pd for t in tests]), np.concatenate([t.y for t in tests])
    auc = np.mean([roc_auc_score(t.y, t.pd) for t in tests])
    return float(auc), float(abs(pd.mean() - y.mean()) / (y.std() / np.sqrt(len(y))))


def accuracy_results(
    family: str,
    peer: str,
    peer_auc: Mapping[str, float],
    slack: float | None = None,
    mean: tuple[float, float | None] | None = None,
) -> Iterator[Result]:
    """A line for each book, at most `slack` below the peer, and the (target, goal) of the mean."""
    aucs = []
    for book in BOOKS:
        auc, miscalibration = held_out(family, book)
        assert miscalibration < 2, f"{family} on {book}: the mean PD is {miscalibration:.1f} SE off"
        aucs.append(auc)
        floor = 0.5 if slack is None else peer_auc[book] - slack
        yield Result(f"{family} on {book}", peer, auc, peer_auc[book], floor, unit="AUC")
    if mean:
        theirs = float(np.mean(list(peer_auc.values())))
        yield Result(f"{family}, mean", peer, float(np.mean(aucs)), theirs, *mean, unit="AUC")


def _rows(table: Table, chosen: np.ndarray) -> Table:
    return Table([replace(c, values=c.values.filter(chosen)) for c in table.columns])
