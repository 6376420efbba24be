"""Fit, choose a cut-off, and look for trouble: the same for every family."""

import time
from dataclasses import replace

from cartera.core.catalog import family_named
from cartera.core.errors import InvalidInput, quoted
from cartera.core.evaluation.ranking import Ranking
from cartera.core.evaluation.signal import no_signal_warnings
from cartera.core.family import Fitted, Params, Run
from cartera.core.leaks import leak_warnings
from cartera.core.preparation import Prepared, prepare
from cartera.core.recipe import Recipe
from cartera.core.roles import sensitive_warnings
from cartera.core.schema import Strict
from cartera.core.study import Study
from cartera.core.tables.table import Table
from cartera.core.trained import Trained

#: The warnings that `conclude` gives.
_JUDGED_ANEW = ("possible_leak", "no_signal", "sensitive_feature")


def train(table: Table, recipe: Recipe, test: Table | None = None, run: Run | None = None) -> Study:
    """Fit `recipe` to a dataset."""
    start = time.perf_counter()
    params = params_of(recipe)
    prepared = prepare(table, recipe, params, test)
    run = replace(run or Run(), seed=recipe.seed)
    fitted = family_named(recipe.family).fit(prepared.split.train, params, run)
    study = conclude(fitted, recipe, prepared)
    study.fit_seconds = time.perf_counter() - start
    return study


def revise(study: Study, name: str, request: Strict) -> Study:
    """A new version made from a fitted one without fitting again, such as a pruned tree."""
    old = study.trained
    if name not in old.family.revisions:
        raise InvalidInput(f"A {old.family.name} model has no {quoted(name)}.")
    fitted = getattr(old.family.part(name), name)(old.model, request)
    still_true = tuple(warning for warning in old.warnings if warning.code not in _JUDGED_ANEW)
    return conclude(
        fitted, old.recipe, Prepared(study.split, old.columns, old.left_out, still_true)
    )


def params_of(recipe: Recipe) -> Params:
    return family_named(recipe.family).params.parse(recipe.params, "params")


def conclude(fitted: Fitted, recipe: Recipe, prepared: Prepared) -> Study:
    """Give a fitted model its cut-off and its warnings."""
    sample, model = prepared.split.train, fitted.model
    cutoff = model.cutoff if recipe.cutoff is None else recipe.cutoff
    if cutoff is None and sample.outcome.kind == "binary":
        pd = model.predict(sample.x) if fitted.out_of_fold is None else fitted.out_of_fold
        cutoff = Ranking.of(pd, sample.y, sample.weights).youden_cutoff
    # Defaults are written out, so that the record stays true if a later release changes them.
    recipe = recipe.model_copy(update={"params": params_of(recipe).model_dump(mode="json")})
    trained = Trained(
        recipe, sample.outcome, model, prepared.columns, cutoff, prepared.left_out, warnings=()
    )
    study = Study(trained, lambda: prepared.split)
    consulted = [sample.features[position].name for position in model.consulted]
    warnings = (
        *prepared.warnings,
        *fitted.warnings,
        *leak_warnings(sample),
        *no_signal_warnings(study, fitted.out_of_fold),
        *sensitive_warnings(consulted),
    )
    study.trained = replace(trained, warnings=tuple(dict.fromkeys(warnings)))
    return study
