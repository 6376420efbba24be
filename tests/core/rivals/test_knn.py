import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from cartera.core.errors import InvalidInput
from cartera.core.families.knn.neighbours import RADIUS, Neighbours
from cartera.core.families.knn.views import k_table
from cartera.core.recipe import Recipe
from cartera.core.schema import Strict
from cartera.core.training import train
from tests.support.books import loan_book, table_of


def fit(rows, **params):
    recipe = Recipe(target="status", bad="bad", family="knn", params=params)
    return train(table_of(**loan_book(rows)), recipe)


@pytest.mark.parametrize("k", [1, 7, 50])
def test_raw_votes_equal_scikit_learns_on_the_same_coordinates(k):
    study = fit(4000, k=k, calibrate=False)
    model, (known, new) = study.trained.model, (study.split.train, study.split.test)
    peer = KNeighborsClassifier(k).fit(model.coordinates(known.x), known.y)
    queries = model.coordinates(new.x)
    # scikit-learn breaks a tie for the last place arbitrarily.
    distances = peer.kneighbors(queries, k + 1)[0]
    clear = distances[:, -2] < distances[:, -1]
    assert clear.mean() > 0.95
    np.testing.assert_array_equal(study.test.pd[clear], peer.predict_proba(queries)[clear, 1])


def test_points_that_tie_all_vote_by_their_weight():
    points = np.array([[0], [2], [-2], [5]], dtype=np.int16)
    neighbours = Neighbours(points, np.array([1.0, 0, 3, 0]), np.array([0.0, 4, 0, 2]))
    assert neighbours.votes(np.zeros((1, 1)), [1, 2, 3, 4]).tolist() == [[0, 0.5, 0.5, 0.6]]


def test_distances_are_exact_at_the_edge_of_the_space():
    points = np.array([[RADIUS - 1, 0], [RADIUS - 1, 1]], dtype=np.int16)
    neighbours = Neighbours(points, np.array([1.0, 0]), np.array([0.0, 1]))
    queries = np.array([[1 - RADIUS, 0], [1 - RADIUS, 1]])
    assert neighbours.votes(queries, [1]).tolist() == [[0], [1]]


def test_k_is_the_one_with_the_best_held_out_auc():
    data = k_table(fit(1500), Strict()).data
    best = max(data["rows"], key=lambda row: row["auc"])
    assert [row for row in data["rows"] if row["selected"]] == [best]
    assert data["k"] == best["k"] > 8


def test_a_condensed_book_keeps_every_loan_and_ranks_as_well():
    condensed, whole = fit(8000), fit(8000, condense=False)
    groups, y = condensed.trained.model.neighbours, condensed.train.y
    assert (len(groups), len(whole.trained.model.neighbours)) == (512, 6400)
    assert (groups.good.sum(), groups.bad.sum()) == ((1 - y).sum(), y.sum())
    ours, exact = (roc_auc_score(each.test.y, each.test.pd) for each in (condensed, whole))
    assert ours > exact - 0.01


def test_past_loans_are_in_the_arrays_alone():
    small, large = (fit(rows, k=5).trained.artefact() for rows in (1500, 6000))
    assert len(large.arrays["points"]) == 4 * len(small.arrays["points"])
    assert len(json.dumps(large.document)) < 1.6 * len(json.dumps(small.document))


def test_more_neighbours_than_rows_is_refused():
    with pytest.raises(InvalidInput, match="only 80 training rows"):
        fit(100, k=81)


def test_a_file_sorted_by_outcome_is_condensed_without_bias():
    book = loan_book(8000)
    order = np.argsort(book["status"], kind="stable")
    table = table_of(**{name: book[name][order] for name in ("home", "guarantor", "status")})
    study = train(table, Recipe(target="status", bad="bad", family="knn", holdout=0))
    cell = np.unique(study.split.train.x, axis=0, return_inverse=True)[1]
    bad_rates = np.bincount(cell, study.train.y) / np.bincount(cell)
    assert np.abs(study.train.pd - bad_rates[cell]).mean() < 0.015
