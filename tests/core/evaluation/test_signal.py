import numpy as np
import pytest

from cartera.core.evaluation.signal import no_signal_warnings
from cartera.core.recipe import Recipe
from cartera.core.training import train
from tests.support.books import loan_book, table_of


def noise(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    status = rng.choice(["bad", "good"], rows, p=[0.3, 0.7])
    return {"status": status} | {f"x{at}": rng.normal(size=rows) for at in range(columns)}


def doubts(book, test=None, out_of_fold=None, **recipe):
    recipe = Recipe(**{"target": "status", "bad": "bad", "family": "logit"} | recipe)
    study = train(table_of(**book), recipe, test and table_of(**test))
    return [notice.message for notice in no_signal_warnings(study, out_of_fold)]


@pytest.mark.parametrize("holdout", [0, 0.02, 0.2])
def test_noise_is_doubted_and_a_real_book_is_not(holdout):
    seeds = range(20)
    assert sum(bool(doubts(noise(500, 5, seed), holdout=holdout)) for seed in seeds) >= 19
    assert not any(doubts(loan_book(500, seed), holdout=holdout) for seed in seeds)


def test_noise_learned_by_heart_is_doubted_without_test_rows():
    (message,) = doubts(noise(300, 60), holdout=0)
    assert "300 cross-validated rows" in message


def test_out_of_fold_pds_outweigh_a_good_fit():
    useless = np.random.default_rng(1).random(2000)
    assert doubts(loan_book(), out_of_fold=useless, holdout=0)


def test_failing_on_a_large_test_set_outweighs_the_training_rows():
    later = loan_book(seed=1)
    later["status"] = np.random.default_rng(0).permutation(later["status"])
    (message,) = doubts(loan_book(), later)
    assert "2,000 test rows" in message


def test_a_test_set_of_one_class_condemns_nothing():
    assert not doubts(loan_book(), loan_book(200, seed=1) | {"status": ["good"] * 200})


@pytest.mark.parametrize("holdout", [0, 0.2])
def test_a_tree_without_splits_is_doubted(holdout):
    (message,) = doubts(loan_book(), family="cart", params={"minsplit": 5000}, holdout=holdout)
    assert "the same PD" in message
