"""Several models on one split: which is best, and whether a simpler one would do."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtr

from cartera.core.arrays import Bools, Json
from cartera.core.catalog import family_named
from cartera.core.errors import InvalidInput, quoted
from cartera.core.evaluation.curves import roc_points
from cartera.core.evaluation.metrics import binary_metrics
from cartera.core.evaluation.proportions import mcnemar_p
from cartera.core.evaluation.ranking import Ranking
from cartera.core.evaluation.refits import HeldOut, cross_validate, stages
from cartera.core.evaluation.requests import Contest
from cartera.core.evaluation.views import cutoff_of, roc_panel
from cartera.core.family import Run
from cartera.core.outcomes import define_outcome
from cartera.core.preparation import Prepared, prepare
from cartera.core.recipe import Recipe
from cartera.core.sample import stratified_folds
from cartera.core.study import Study
from cartera.core.tables.table import Table
from cartera.core.training import conclude, params_of
from cartera.core.views import Chart, View

SIGNIFICANT = 0.05
MOST_CURVES = 8
_TABULATED = ("auc", "error", "accuracy", "sensitivity", "specificity", "precision", "f1", "kappa")


@dataclass(frozen=True)
class Comparison:
    #: In the candidates' order, as are the view's rows.
    studies: tuple[Study, ...]
    names: tuple[str, ...]
    view: View


@dataclass(frozen=True)
class _Entry:
    name: str
    study: Study
    cross_validated: HeldOut

    @property
    def complexity(self) -> int:
        return self.study.trained.family.complexity

    @cached_property
    def cv_ranking(self) -> Ranking:
        sample = self.study.split.train
        return Ranking.of(self.cross_validated.pd, sample.y, sample.weights)

    @cached_property
    def ranking(self) -> Ranking:
        """On the test rows; without any, on the cross-validated ones."""
        test = self.study.test
        return Ranking.of(test.pd, test.y, test.weights) if test else self.cv_ranking

    @cached_property
    def wrong(self) -> Bools:
        """(rows,) the mistakes on those same rows."""
        test = self.study.test
        said = test.pd > cutoff_of(self.study) if test else self.cross_validated.verdicts
        return np.asarray(said != self.ranking.y)


def compare(table: Table, contest: Contest, test: Table | None, run: Run) -> Comparison:
    """The best has the highest AUC in a cross-validation of the training rows."""
    recipes = contest.recipes()
    prepared = _prepare_each(table, contest, recipes, test)
    entries = []
    for name, stage in zip(recipes, stages(run, [1] * len(recipes)), strict=True):
        with _naming(name):
            entries.append(_enter(name, recipes[name], prepared[name], contest.folds, stage))
    return Comparison(tuple(entry.study for entry in entries), tuple(recipes), _view(entries))


def delong_p(one: Ranking, other: Ranking) -> float:
    """DeLong's two-sided test that two AUCs on the same rows are equal."""
    gap = abs(one.auc - other.auc)
    std_error = math.sqrt(np.sum((one.auc_influence - other.auc_influence) ** 2))
    return float(gap == 0) if std_error == 0 else float(2 * ndtr(-gap / std_error))


def _prepare_each(
    table: Table, contest: Contest, recipes: Mapping[str, Recipe], test: Table | None
) -> dict[str, Prepared]:
    """Everything is checked before the first fit. Candidates share their rows where they can."""
    define_outcome(table.column(contest.target, "target"), contest.bad)
    shared: dict[object, Prepared] = {}
    prepared = {}
    for name, recipe in recipes.items():
        params = params_of(recipe)
        needs = (params.folds_from(), *params.columns_named())
        if needs not in shared:
            shared[needs] = prepare(table, recipe, params, test)
        prepared[name] = shared[needs]
    return prepared


@contextmanager
def _naming(candidate: str) -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise InvalidInput(f"{quoted(candidate)}: {error.message}", "candidates") from None


def _enter(name: str, recipe: Recipe, prepared: Prepared, folds: int, run: Run) -> _Entry:
    sample, steps = prepared.split.train, stages(replace(run, seed=recipe.seed), [1, folds])
    fitted = family_named(recipe.family).fit(sample, params_of(recipe), next(steps))
    dealt = stratified_folds(sample.y, folds, recipe.seed)
    held_out = cross_validate(recipe, sample, dealt, next(steps))
    return _Entry(name, conclude(fitted, recipe, prepared), held_out)


def _view(entries: list[_Entry]) -> View:
    ranked = sorted(entries, key=lambda entry: (-entry.cv_ranking.auc, entry.complexity))
    best = ranked[0]
    rows = {entry.name: _row(entry, best) for entry in entries}
    as_good = [e for e in ranked if e.complexity < best.complexity and _holds_up(rows[e.name])]
    simpler = min(as_good, key=lambda entry: entry.complexity, default=None)
    judged_on = "test" if best.study.test else "cross_validation"
    data = {
        "rows": list(rows.values()),
        "best": best.name,
        "simpler": simpler and simpler.name,
        "tests_on": judged_on,
        "verdict": _verdict(best, simpler, rows),
    }
    curves = {
        entry.name: {"auc": entry.ranking.auc, "rows": roc_points(entry.ranking)}
        for entry in ranked[:MOST_CURVES]
    }
    picture = Chart([roc_panel(f"ROC curves, {judged_on.replace('_', '-')}", curves)])
    return View(data, [_flat(row, best.name) for row in rows.values()], picture=picture)


def _row(entry: _Entry, best: _Entry) -> Json:
    study, cutoff = entry.study, cutoff_of(entry.study)
    row: Json = {
        "name": entry.name,
        "family": study.trained.family.name,
        "cutoff": cutoff,
        "cv_auc": entry.cv_ranking.auc,
        "train": binary_metrics(study.train, cutoff),
        "test": study.test and binary_metrics(study.test, cutoff),
    }
    if entry is best:
        return row | {"auc_gap": None, "delong_p": None, "mcnemar_p": None}
    only_ours, only_theirs = entry.wrong & ~best.wrong, best.wrong & ~entry.wrong
    return row | {
        "auc_gap": entry.ranking.auc - best.ranking.auc,
        "delong_p": delong_p(entry.ranking, best.ranking),
        "mcnemar_p": mcnemar_p(only_ours, only_theirs, best.ranking.weights),
    }


def _holds_up(row: Json) -> bool:
    return bool(row["auc_gap"] >= 0 or row["delong_p"] >= SIGNIFICANT)


def _verdict(best: _Entry, simpler: _Entry | None, rows: Mapping[str, Json]) -> str:
    verdict = f"{quoted(best.name)} has the best cross-validated AUC, {best.cv_ranking.auc:.3f}."
    if simpler is None:
        return verdict
    return (
        f"{verdict} {quoted(simpler.name)} is simpler and not significantly worse: "
        f"{simpler.ranking.auc:.3f} against {best.ranking.auc:.3f} on the "
        f"{'test' if best.study.test else 'same'} rows, p = {rows[simpler.name]['delong_p']:.2g}."
    )


def _flat(row: Json, best: str) -> Json:
    return {
        **{key: row[key] for key in ("name", "family", "cutoff", "cv_auc")},
        "best": row["name"] == best,
        **{f"train_{key}": row["train"][key] for key in ("auc", "error")},
        **{f"test_{key}": row["test"][key] for key in _TABULATED if row["test"]},
        **{key: row[key] for key in ("delong_p", "mcnemar_p")},
    }
