import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from cartera.core.errors import InvalidInput
from cartera.core.evaluation.requests import Resampling
from cartera.core.evaluation.resampling import estimate_errors, point_632_plus
from cartera.core.family import Run
from cartera.core.recalibration import NewBadRate
from cartera.core.recipe import Recipe
from cartera.core.rendering.pictures import as_svg
from cartera.core.sample import stratified_folds
from cartera.core.training import revise, train
from tests.support.books import loan_book, table_of


def fitted(book, **recipe):
    recipe = {"target": "status", "bad": "bad", "family": "logit"} | recipe
    return train(table_of(**book), Recipe(**recipe))


def estimates(study, **request):
    rows = estimate_errors(study, Resampling(**request), Run()).data["rows"]
    return {row["method"]: row for row in rows}


def test_errors_equal_scikit_learns_on_the_same_folds():
    study = fitted(loan_book(600), features=["income", "age"])
    found = estimates(study, threshold=0.3, folds=5, resamples=2, seed=4)
    sample, test = study.split.train, study.split.test
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    folds = PredefinedSplit(stratified_folds(sample.y, 5, seed=4))
    pd = cross_val_predict(peer, sample.x, sample.y, cv=folds, method="predict_proba")[:, 1]
    peer.fit(sample.x, sample.y)
    for method, said, y in [
        ("cross_validation", pd, sample.y),
        ("resubstitution", peer.predict_proba(sample.x)[:, 1], sample.y),
        ("holdout", peer.predict_proba(test.x)[:, 1], test.y),
    ]:
        assert found[method]["error"] == pytest.approx(np.mean((said > 0.3) != y))
        assert found[method]["auc"] == pytest.approx(roc_auc_score(y, said))


def test_selection_is_repeated_so_chosen_noise_is_not_believed():
    rng = np.random.default_rng(0)
    book = {f"x{at}": rng.normal(size=300) for at in range(80)} | {"status": ["bad", "good"] * 150}
    study = fitted(book, params={"selection": "forward", "criterion": "aic"}, holdout=0)
    found = estimates(study, resamples=10)
    assert "holdout" not in found
    assert found["resubstitution"]["auc"] > 0.68
    assert found["cross_validation"]["auc"] < 0.6
    assert found["bootstrap"]["error"] == pytest.approx(0.5, abs=0.07)
    assert found["bootstrap"]["no_information_error"] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("apparent", "out_of_bag", "expected"),
    [
        (0.0, 0.5, 0.5),  # The nearest neighbour on noise, where plain .632 says 0.316.
        (0.2, 0.2, 0.2),
        (0.2, 0.1, 0.368 * 0.2 + 0.632 * 0.1),
        (0.1, 0.3, 0.1 + 0.2 * 0.632 / (1 - 0.368 * 0.5)),
    ],
)
def test_the_bootstrap_blend_is_efron_and_tibshiranis(apparent, out_of_bag, expected):
    assert point_632_plus(apparent, out_of_bag, 0.5) == pytest.approx(expected)


def test_progress_rises_to_the_end_and_the_answer_is_repeatable():
    study, shares, request = fitted(loan_book(300)), [], Resampling(folds=3, resamples=5)
    view = estimate_errors(study, request, Run(threads=2, progress=shares.append))
    assert shares == pytest.approx(sorted(shares))
    assert 7 / 8 <= shares[-1] <= 1
    assert repr(view.data) == repr(estimate_errors(study, request, Run(threads=1)).data)
    assert "bootstrap" in as_svg(view.picture)


def test_an_amounts_error_is_its_mean_squared_error():
    book = loan_book(400) | {"fold": np.arange(400) % 4}
    params = {"method": "anova", "minsplit": 1000, "fold_column": "fold"}
    study = fitted(book, target="age", bad=None, family="cart", params=params, holdout=0)
    found, age = estimates(study, resamples=3), book["age"]
    means = np.array([age[book["fold"] != fold].mean() for fold in range(4)])
    assert found["resubstitution"]["error"] == pytest.approx(age.var())
    held_out = np.mean((age - means[book["fold"]]) ** 2)
    assert found["cross_validation"]["error"] == pytest.approx(held_out)


def test_refits_of_a_recalibrated_model_are_recalibrated_too():
    # At so low a bad rate no PD passes the cut-off, so exactly the bad loans are mistakes.
    study = revise(fitted(loan_book(300), cutoff=0.5), "recalibrate", NewBadRate(bad_rate=0.001))
    found = estimates(study, resamples=30)
    for method in ("cross_validation", "bootstrap"):
        assert found[method]["error"] == pytest.approx(study.train.y.mean())


def test_a_single_bad_loan_cannot_be_cross_validated():
    study = fitted(loan_book(50) | {"status": ["bad"] + ["good"] * 49}, holdout=0)
    with pytest.raises(InvalidInput, match="Too few loans of one kind"):
        estimates(study)
