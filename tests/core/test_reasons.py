"""Reasons against a slow, obvious calculation of what each field cost each applicant."""

import math

import numpy as np
import pytest

from cartera.core.analysis import analyse
from cartera.core.catalog import NAMES
from cartera.core.policy import Policy
from cartera.core.recipe import Recipe
from cartera.core.scoring import Scorer
from cartera.core.training import train
from tests.support.books import applicants_of, loan_book, table_of

BOOK = loan_book(400)
APPLICANTS = applicants_of(loan_book(2000, seed=1))
FIELDS = list(APPLICANTS[0])
#: Uncalibrated, so that the log-odds are the model's own sum or vote.
PARAMS = {"naive_bayes": {"calibrate": False}, "knn": {"calibrate": False, "k": 25}}


def log_odds(pd):
    return np.log(pd / (1 - pd))


def additive(study):
    """The applicant's log-odds, less their mean with the field set to each training row's."""
    predict, past = study.trained.predict, study.split.train.x

    def losses(applicant, row):
        found = []
        for field in range(len(row)):
            swapped = np.tile(row, (len(past), 1))
            swapped[:, field] = past[:, field]
            found.append(log_odds(predict(row[None]))[0] - log_odds(predict(swapped)).mean())
        return found

    return losses


def tree(study):
    """Walk the tree as `/tree` shows it, and put each move of the PD down to its split."""
    root = analyse(study, "tree", {}).data["root"]

    def goes_left(split, value):
        if value is None:
            return split["blank"] == "left"
        if split.get("categories") is not None:
            return value in split["categories"]
        if split["threshold"] is None:
            return split["left_if"] == "present"
        return (value < split["threshold"]) == (split["left_if"] == "<")

    def losses(applicant, row):
        node, found = root, dict.fromkeys(FIELDS, 0.0)
        while split := node["split"]:
            child = node["left" if goes_left(split, applicant[split["feature"]]) else "right"]
            found[split["feature"]] += child["pd"] - node["pd"]
            node = child
        return list(found.values())

    return losses


def network(study):
    """Run the layers by hand, with and without the field's inputs, whose mean is 0."""
    model = study.trained.model
    activate = {"relu": lambda z: np.maximum(z, 0), "tanh": np.tanh}[model.activation]

    def forward(inputs):
        units = np.concatenate(inputs)
        for layer in model.layers[:-1]:
            units = activate(layer.weights @ units + layer.bias)
        return (model.layers[-1].weights @ units + model.layers[-1].bias)[0]

    def losses(applicant, row):
        inputs = [inputs_of(curve, value) for curve, value in zip(model.curves, row, strict=True)]
        without = (
            [own * (at != field) for at, own in enumerate(inputs)] for field in range(len(row))
        )
        return [forward(inputs) - forward(each) for each in without]

    return losses


def inputs_of(curve, value):
    """A curve's rows are its knots or levels, then blank and unseen."""
    if math.isnan(value):
        return curve.values[-2]
    if curve.feature.is_category:
        return curve.values[int(value)]
    return np.array([np.interp(value, curve.knots, column[:-2]) for column in curve.values.T])


def neighbours(study):
    """Measure the distance to every past loan, with and without the field's coordinates."""
    model = study.trained.model
    held = model.neighbours

    def vote(by_field):
        place = [*by_field.ravel(), by_field[:, 0].sum()]
        distances = ((held.points - np.array(place)) ** 2).sum(axis=1)
        near = distances <= np.sort(distances)[model.nearest - 1]
        share = held.bad[near].sum() / (held.bad[near] + held.good[near]).sum()
        return log_odds((share * model.k + 0.5) / (model.k + 1))

    def losses(applicant, row):
        by_field = model.coordinates(row[None])[0, :-1].reshape(-1, 2)
        kept = (np.arange(len(row))[:, None] != field for field in range(len(row)))
        return [vote(by_field) - vote(by_field * each) for each in kept]

    return losses


SLOWLY = {"cart": tree, "mlp": network, "knn": neighbours}


@pytest.mark.parametrize("family", NAMES)
def test_reasons_are_the_fields_on_which_the_applicant_lost_most(family):
    recipe = Recipe(
        target="status", bad="bad", family=family, holdout=0, params=PARAMS.get(family, {})
    )
    study = train(table_of(**(loan_book(3000) if family == "cart" else BOOK)), recipe)
    scorer = Scorer(study.trained, Policy(decline_above=0))
    x = np.array([scorer.contract.encode(applicant) for applicant in APPLICANTS], dtype=float)
    losses_of, compared = SLOWLY.get(family, additive)(study), 0
    for applicant, row, answer in zip(APPLICANTS, x, scorer.answers(x), strict=True):
        if answer["decision"] != "decline":
            continue
        lost = dict(zip(FIELDS, losses_of(applicant, row), strict=True))
        worst = sorted((loss for loss in lost.values() if loss > 1e-9), reverse=True)[:4]
        named = [reason.feature for reason in answer["reasons"]]
        assert [lost[name] for name in named if name] == pytest.approx(worst, abs=1e-9)
        assert (named == [None]) == (worst == [])
        compared += 1
    assert compared > 1500


def test_a_reason_says_in_words_what_was_wrong():
    book = loan_book() | {
        "bureau": np.where(loan_book()["status"] == "bad", -9, 5) * (np.arange(2000) % 2)
    }
    recipe = Recipe(target="status", bad="bad", family="logit", special_values=[-9])
    scorer = Scorer(train(table_of(**book), recipe).trained)
    applicant = {
        "income": 8000,
        "debt": 0.9,
        "age": 70,
        "home": "rent",
        "guarantor": "yes",
        "bureau": -9,
    }
    (answer,) = scorer.answers(np.array([scorer.contract.encode(applicant)], dtype=float))
    assert {reason.text for reason in answer["reasons"]} == {
        "bureau has the code -9.",
        "debt is higher than usual.",
        "income is lower than usual.",
        'home is "rent".',
    }
