"""Fitting a card to some columns, and reading it."""

import numpy as np

from cartera.core.families.scorecard.params import CardQuery
from cartera.core.families.scorecard.views import scorecard
from cartera.core.recipe import Recipe
from cartera.core.training import train
from tests.support.books import table_of


def fit(columns, params=None, run=None, **recipe):
    given = {"target": "status", "bad": "bad", "holdout": 0, **recipe}
    recipe = Recipe(family="scorecard", params=params or {}, **given)
    return train(table_of(**columns), recipe, run=run)


def outcomes(pd, rng):
    return np.where(rng.random(len(pd)) < pd, "bad", "good")


def view(study, feature=None):
    return scorecard(study, CardQuery(feature=feature))


def rows_of(study, feature):
    return {row["bin"]: row for row in view(study, feature).data["rows"]}


def on_card(study):
    return [field["feature"] for field in view(study).data["fields"]]


def warned(study, code):
    return [notice.feature for notice in study.trained.warnings if notice.code == code]


def points_at(study, feature, values):
    """The field's points for each of these coded values."""
    features = study.trained.features
    position = [each.name for each in features].index(feature)
    x = np.tile([each.typical for each in features], (len(values), 1))
    x[:, position] = values
    return study.trained.model.card_points(x)[:, position]


def assert_points_follow_bad_rates(study, least_rows=20):
    for feature in on_card(study):
        rows = [row for row in rows_of(study, feature).values() if row["n"] >= least_rows]
        points = [row["points"] for row in sorted(rows, key=lambda row: row["bad_rate"])]
        assert points == sorted(points, reverse=True), feature
