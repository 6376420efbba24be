"""The bank study of Alonso and Hoyos, cell for cell."""

import csv

import numpy as np
import pytest

from cartera.core.families.cart import views
from cartera.core.families.cart.params import PruneChoice
from cartera.core.families.cart.prune import prune
from cartera.core.recipe import Recipe
from cartera.core.schema import Strict
from cartera.core.training import train
from tests.support.public import public_file, public_table


def bank(**params):
    params = {"method": "class", "cp": 0, "fold_column": "fold", **params}
    recipe = Recipe(target="y", bad="yes", params=params)
    return train(public_table("bank/train.csv.gz"), recipe, public_table("bank/test.csv.gz"))


def cells(name):
    return list(csv.reader(public_file(name).read_text().splitlines()))[1:]


def confusion(model, test):
    """TN, FN, FP, TP."""
    return np.bincount(2 * (model.predict(test.x) > model.cutoff) + test.y.astype(int)).tolist()


@pytest.fixture(scope="module")
def study():
    return bank()


def test_the_cp_table_is_rparts(study):
    answer = views.cptable(study, Strict()).data
    expected = np.array(cells("bank/cptable_rpart.csv"), float)
    ours = [list(row.values()) for row in answer["rows"]]
    np.testing.assert_allclose(ours, expected, rtol=1e-9)
    assert (answer["n"], answer["root_error"]) == (32950, 3765 / 32950)
    assert answer["selected_nsplit"] == 301


def test_it_prints_as_in_the_book(study):
    lines = views.cptable(study, Strict()).text.splitlines()
    assert "Root node error: 3765/32950 = 0.11426" in lines
    printed = [line.split()[1:] for line in lines if line[:1].isdigit()]
    assert printed == cells("bank/cptable_printed.csv")


def test_each_printed_cp_selects_its_own_row(study):
    for cp, nsplit, *_ in cells("bank/cptable_printed.csv"):
        assert prune(study.trained.model, PruneChoice(cp=float(cp))).model.nsplit == int(nsplit)


def test_the_rules_choose_as_the_book_does(study):
    assert bank(cp=None).trained.model.nsplit == 12
    assert bank(cp=0.001328021).trained.model.nsplit == 12
    # 0.88499 + 0.014536 admits the tree of 2 splits, at 0.89774.
    assert prune(study.trained.model, PruneChoice(rule="1se")).model.nsplit == 2


@pytest.mark.parametrize("split", ["gini", "information"])
@pytest.mark.parametrize(
    ("params", "counts"),
    [
        ({"maxdepth": 4}, [7305, 720, 58, 155]),
        ({"minsplit": 500}, [7296, 697, 67, 178]),
        ({"cp": 0.001328021}, [7263, 653, 100, 222]),
    ],
)
def test_the_three_trees_give_the_test_counts(params, counts, split):
    study = bank(split=split, **params)
    assert confusion(study.trained.model, study.split.test) == counts
