import numpy as np
import pytest
from scipy.special import log_expit, logit
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from cartera.core.curves import Curves
from cartera.core.errors import InvalidInput
from cartera.core.families.mlp.network import Network, Rows
from cartera.core.families.mlp.params import MlpParams
from cartera.core.families.mlp.views import learning_curve
from cartera.core.recipe import Recipe
from cartera.core.schema import Strict
from cartera.core.training import train
from tests.support.books import loan_book, table_of

ACTIVATIONS = ["relu", "tanh", "logistic"]


def fit(book, **params):
    return train(table_of(**book), Recipe(target="status", bad="bad", family="mlp", params=params))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("hidden", [[1], [5], [4, 3, 2]])
def test_gradients_match_finite_differences(activation, hidden):
    rng = np.random.default_rng(0)
    shape = Network.random([3, *hidden, 1], activation, rng)
    vector = rng.normal(size=len(shape.vector))
    rows = Rows(rng.normal(size=(20, 3)), rng.integers(0, 2, 20) * 1.0, rng.uniform(0.1, 2, 20))
    gradient = shape.holding(np.zeros_like(vector))
    shape.holding(vector).backpropagate(rows, gradient)

    def loss(at):
        log_odds = shape.holding(at).log_odds(rows.inputs)
        return -np.mean(rows.weights * log_expit((2 * rows.y - 1) * log_odds))

    steps = np.eye(len(vector)) * 1e-6
    expected = [(loss(vector + step) - loss(vector - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(gradient.vector, expected, atol=1e-7)


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_pds_and_contributions_are_scikit_learns_with_the_same_weights(activation):
    study = fit(loan_book(), hidden=[6, 3], activation=activation)
    model, x = study.trained.model, study.split.test.x
    by_field = [Curves.of([c]).at(x[:, [at]])[:, 0] for at, c in enumerate(model.curves)]
    peer = MLPClassifier((6, 3), activation=activation)
    peer.partial_fit(np.hstack(by_field), study.test.y, classes=[0, 1])
    peer.coefs_ = [layer.weights.T for layer in model.layers]
    peer.intercepts_ = [layer.bias for layer in model.layers]
    pd = peer.predict_proba(np.hstack(by_field))[:, 1]
    np.testing.assert_allclose(study.test.pd, pd, rtol=1e-12)
    by_field[1] *= 0
    without = peer.predict_proba(np.hstack(by_field))[:, 1]
    np.testing.assert_allclose(model.contributions(x)[:, 1], logit(pd) - logit(without), atol=1e-12)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("rows", [400, 3000])
def test_it_learns_an_interaction_that_no_field_shows_alone(activation, rows):
    a, b = np.random.default_rng(0).normal(size=(2, rows))
    book = {"a": a, "b": b, "status": np.where(a * b > 0, "bad", "good")}
    test = fit(book, activation=activation).test
    assert roc_auc_score(test.y, test.pd) > 0.95


def test_auto_reports_each_size_and_keeps_the_best():
    data = learning_curve(fit(loan_book(), hidden="auto"), Strict()).data
    best = min(data["sizes"], key=lambda size: size["validation_loss"])
    assert len(data["sizes"]) == 4
    assert [size for size in data["sizes"] if size["selected"]] == [best]
    assert data["hidden"] == best["hidden"]


def test_training_stops_soon_after_the_validation_loss_stops_falling():
    data = learning_curve(fit(loan_book(), weight_decay=0, patience=3), Strict()).data
    losses = [row["validation_loss"] for row in data["rows"]]
    assert data["best_epoch"] == np.argmin(losses) + 1 >= len(losses) - 3
    assert len(losses) < 50


def test_without_validation_every_epoch_runs():
    rows = learning_curve(fit(loan_book(), validation=0, max_epochs=9), Strict()).data["rows"]
    assert [row["validation_loss"] for row in rows] == [None] * 9
    assert rows[-1]["train_loss"] < rows[0]["train_loss"]


def test_weight_decay_shrinks_the_weights():
    free, decayed = (
        np.square(fit(loan_book(), weight_decay=decay).trained.model.layers[0].weights).sum()
        for decay in (0, 100)
    )
    assert decayed < free / 4


def test_a_book_too_small_to_validate_says_so():
    warnings = fit(loan_book(30), hidden="auto").trained.warnings
    assert "no_validation" in [warning.code for warning in warnings]


def test_one_number_is_one_layer():
    assert MlpParams.parse({"hidden": 5}).hidden == [5]


@pytest.mark.parametrize("hidden", [0, [], [2000], True, "large", [2.5]])
def test_impossible_layers_are_refused(hidden):
    with pytest.raises(InvalidInput, match="hidden"):
        MlpParams.parse({"hidden": hidden})
