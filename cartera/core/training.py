"""Fit, choose a cut-off, and look for trouble: the same for every family."""

from dataclasses import replace

from cartera.core.catalog import family_named
from cartera.core.evaluation.ranking import Ranking
from cartera.core.family import Fitted, Params, Run
from cartera.core.preparation import Prepared, prepare
from cartera.core.recipe import Recipe
from cartera.core.roles import sensitive_warnings
from cartera.core.study import Study
from cartera.core.tables.table import Table
from cartera.core.trained import Trained


def train(table: Table, recipe: Recipe, test: Table | None = None, run: Run | None = None) -> Study:
    """Fit `recipe` to a dataset."""
    params = params_of(recipe)
    prepared = prepare(table, recipe, params, test)
    run = replace(run or Run(), seed=recipe.seed)
    return conclude(
        family_named(recipe.family).fit(prepared.split.train, params, run), recipe, prepared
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
    used = [sample.features[position].name for position in model.consulted]
    warnings = (*prepared.warnings, *fitted.warnings, *sensitive_warnings(used))
    # Defaults are written out, so that the record stays true if a later release changes them.
    recipe = recipe.model_copy(update={"params": params_of(recipe).model_dump(mode="json")})
    trained = Trained(
        recipe, sample.outcome, model, prepared.columns, cutoff, prepared.left_out, warnings
    )
    return Study(trained, lambda: prepared.split)
