"""Nodes, splits, competitors, surrogates, cp table, importance and predictions equal rpart's."""

import numpy as np
import pytest

from tests.core.cart.oracle import Case, by_rpart, differences, random_case
from tests.support.public import BOOKS, public_table
from tests.support.r import run_r

PRIOR = {"good": 0.6, "bad": 0.4}
LOSS = {"missed_bad": 5, "refused_good": 1}
# With fractions in the sums, rounding decides exact ties and keeps splits that save nothing.
# Uneven weights leave no exact ties, and a cp above 0 no such splits.
FRACTIONAL = {"weights": True, "cp": 0.001}

RANDOM_TABLES = {
    "gini": {},
    "information": {"split": "information"},
    "blanks": {"blanks": 0.15},
    "mostly blanks": {"blanks": 0.4},
    "no surrogates": {"blanks": 0.4, "maxsurrogate": 0},
    "whole weights": {"weights": "whole", "blanks": 0.15},
    "weights": {**FRACTIONAL, "blanks": 0.3},
    "prior": {**FRACTIONAL, "prior": PRIOR},
    "loss": {**FRACTIONAL, "loss": LOSS},
    "anova": {"method": "anova"},
    "anova with weights": {"method": "anova", "weights": True, "blanks": 0.1},
    "four classes": {"classes": 4},
}


def assert_equal_to_rpart(cases):
    found = map(differences, cases.values(), by_rpart(cases.values()))
    assert {name: each for name, each in zip(cases, found, strict=True) if each} == {}


def test_random_tables():
    assert_equal_to_rpart(
        {
            (kind, seed): random_case(seed, **settings)
            for kind, settings in RANDOM_TABLES.items()
            for seed in range(25)
        }
    )


@pytest.mark.parametrize("name", ["german", "hmeq"])
def test_credit_books(name):
    book, table = BOOKS[name], public_table(BOOKS[name].file)
    columns = {column.name: column.values.to_pylist() for column in table.columns}
    columns["y"] = columns.pop(book.target)
    weighted = {**columns, "w": np.random.default_rng(0).integers(1, 5, table.rows)}
    uneven = {**columns, "w": np.random.default_rng(0).uniform(0.5, 3, table.rows)}
    # Priors and loss make the sums fractional, and small nodes are full of exact ties.
    tilted = {"cp": 0.002, "minsplit": 60}
    settings = {
        "gini": (columns, {"cp": 0}),
        "information": (columns, {"cp": 0, "split": "information"}),
        "weights": (weighted, {"cp": 0}),
        "prior": (columns, {**tilted, "prior": PRIOR}),
        "loss": (columns, {**tilted, "loss": LOSS}),
        "all three": (uneven, {**tilted, "prior": PRIOR, "loss": LOSS}),
    }
    assert_equal_to_rpart(
        {
            kind: Case(rows, {"method": "class", **params}, book.bad)
            for kind, (rows, params) in settings.items()
        }
    )


def test_several_classes_and_amounts():
    script = """
        data(Glass, Soybean)
        named <- function(d, target) { names(d)[names(d) == target] <- "y"; as.list(d) }
        list(iris = named(iris, "Species"), glass = named(Glass, "Type"),
             soybean = named(Soybean, "Class"), boston = named(Boston, "medv"))"""
    tables = run_r(script, ["mlbench", "MASS"])
    settings = {
        "iris": [{"cp": 0}, {"cp": 0.01}],
        "glass": [{"cp": 0}, {"cp": 0.01}],
        "boston": [{"cp": 0, "method": "anova"}, {"cp": 0.01, "method": "anova"}],
        # Deeper down, several columns part the rows alike, and R's rounding picks among them.
        "soybean": [{"cp": 0.01, "split": "information"}, {"cp": 0.01, "maxdepth": 3}],
    }
    assert_equal_to_rpart(
        {
            (name, str(params)): Case(tables[name], {"method": "class", **params})
            for name, fits in settings.items()
            for params in fits
        }
    )
