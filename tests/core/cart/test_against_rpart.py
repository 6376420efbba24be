"""Nodes, splits, competitors, surrogates, cp table, importance and predictions equal rpart's."""

import numpy as np
import pytest

from tests.core.cart.oracle import Case, by_rpart, differences, random_case
from tests.support.public import BOOKS, public_table
from tests.support.r import run_r

PRIOR = {"good": 0.6, "bad": 0.4}
LOSS = {"missed_bad": 5, "refused_good": 1}

RANDOM_TABLES = {
    "gini": {},
    "information": {"split": "information"},
    "blanks": {"blanks": 0.15},
    "mostly blanks": {"blanks": 0.4},
    "no surrogates": {"blanks": 0.4, "maxsurrogate": 0},
    "whole weights": {"weights": "whole", "blanks": 0.15},
    "weights": {"weights": True, "blanks": 0.3},
    "sampling weights": {"weights": "by class", "blanks": 0.15},
    "prior": {"prior": PRIOR, "blanks": 0.15},
    "loss": {"loss": LOSS, "blanks": 0.15},
    "prior and loss": {"prior": PRIOR, "loss": {"missed_bad": 3.3, "refused_good": 1.7}},
    "prior and information": {"prior": PRIOR, "split": "information"},
    "anova": {"method": "anova"},
    "anova with weights": {"method": "anova", "weights": True, "blanks": 0.1},
    "four classes": {"classes": 4},
    "four priors": {"classes": 4, "prior": {"0": 0.1, "1": 0.2, "2": 0.3, "3": 0.4}},
    "seven classes": {"classes": 7, "blanks": 0.1},
}


#: Where sums round, the order of rows with equal values can decide an exact tie, and rpart's order
#: is not ours. These are all the fits here in which that shows, and where it first does.
DECIDED_BY_ROW_ORDER = {
    "random": {("sampling weights", 9): "xerror", ("sampling weights", 14): "node 19: tie"},
    "german": {
        ("loss", 0): "node 17: tie",
        ("sampling weights", 0): "node 18: tie",
        # The same tie: below one of the two splits, nothing is worth this cp.
        ("sampling weights", 0.01): "node 18: leaf",
    },
    "hmeq": {("all three", 0): "node 147: tie", ("prior", 0): "node 291: tie"},
}


def assert_equal_to_rpart(cases, but=None):
    found = map(differences, cases.values(), by_rpart(cases.values()))
    known = DECIDED_BY_ROW_ORDER.get(but, {})
    differing = {name: each for name, each in zip(cases, found, strict=True) if each}
    assert {name: each[: len(known.get(name, each))] for name, each in differing.items()} == known


def test_random_tables():
    assert_equal_to_rpart(
        {
            (kind, seed): random_case(seed, **settings)
            for kind, settings in RANDOM_TABLES.items()
            for seed in range(25)
        },
        but="random",
    )


def columns_of(book):
    columns = {column.name: column.values.to_pylist() for column in public_table(book.file).columns}
    columns["y"] = columns.pop(book.target)
    return columns


@pytest.mark.parametrize("name", ["german", "hmeq"])
def test_credit_books(name):
    book = BOOKS[name]
    columns = columns_of(book)
    rows = len(columns["y"])
    weighted = {**columns, "w": np.random.default_rng(0).integers(1, 5, rows)}
    uneven = {**columns, "w": np.random.default_rng(0).uniform(0.5, 3, rows)}
    sampled = {**columns, "w": np.where(np.array(columns["y"]) == columns["y"][0], 1, 3.7)}
    settings = {
        "gini": (columns, {}),
        "information": (columns, {"split": "information"}),
        "weights": (weighted, {}),
        "sampling weights": (sampled, {}),
        "prior": (columns, {"prior": PRIOR}),
        "loss": (columns, {"loss": LOSS}),
        "all three": (uneven, {"prior": PRIOR, "loss": LOSS}),
    }
    assert_equal_to_rpart(
        {
            (kind, cp): Case(table, {"method": "class", "cp": cp, **params}, book.bad)
            for kind, (table, params) in settings.items()
            for cp in (0, 0.01)
        },
        but=name,
    )


@pytest.mark.parametrize("name", ["german", "hmeq"])
def test_one_fractional_weight_for_all_rows_leaves_only_the_folds_to_rounding(name):
    """A common weight changes nothing but rounding, and with a weight of 1 all is equal."""
    columns = columns_of(BOOKS[name])
    columns["w"] = np.full(len(columns["y"]), 3.7)
    case = Case(columns, {"method": "class", "cp": 0}, BOOKS[name].bad)
    (fit,) = by_rpart([case])
    assert (differences(case, fit) or "xerror").startswith("xerror")
    table, theirs = case.study.trained.model.table, np.array(fit["table"])
    assert (abs(table.xerror - theirs[:, 3]) < theirs[:, 4]).all()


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
        "soybean": [{"cp": 0}, {"cp": 0.01}, {"cp": 0, "split": "information"}],
    }
    assert_equal_to_rpart(
        {
            (name, str(params)): Case(tables[name], {"method": "class", **params})
            for name, fits in settings.items()
            for params in fits
        }
    )
