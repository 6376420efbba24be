import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.metrics import roc_auc_score

from cartera.core.families.scorecard.fit.nonnegative import minimise
from cartera.core.family import Run
from cartera.core.recipe import Recipe
from cartera.core.training import train
from tests.core.scorecard.cards import (
    assert_points_follow_bad_rates,
    fit,
    on_card,
    outcomes,
    points_at,
    rows_of,
    view,
    warned,
)
from tests.support.books import loan_book
from tests.support.public import BOOKS, public_table


@pytest.mark.parametrize("seed", range(10))
def test_the_bounded_minimum_is_scipys(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=(40, 25)).cumsum(axis=1), rng.normal(size=40)
    found = minimise(a.T @ a, a.T @ b, np.ones(25, bool), rng.normal(size=25))
    assert found == pytest.approx(nnls(a, b)[0], abs=1e-8)


def test_the_points_recover_true_effects_that_the_bad_rates_exaggerate():
    rng = np.random.default_rng(0)
    first = rng.integers(0, 3, 100_000)
    second = np.where(rng.random(100_000) < 0.6, first, rng.integers(0, 3, 100_000))
    doublings = np.array([0, 1, 3])[first] + np.array([0, 1.5, 2])[second]
    status = outcomes(1 / (1 + 30 / 2**doublings), rng)
    study = fit({"first": first, "second": second, "status": status})
    assert np.diff(points_at(study, "first", [0, 1, 2])) == pytest.approx([-20, -40], abs=3)
    assert np.diff(points_at(study, "second", [0, 1, 2])) == pytest.approx([-30, -10], abs=3)


def test_noise_has_no_information_and_is_left_off():
    noise = np.random.default_rng(1).normal(size=5000)
    card = view(fit({**loan_book(5000), "noise": noise})).data
    assert [each["feature"] for each in card["left_off"]] == ["noise"]
    assert card["left_off"][0]["information_value"] < 0.02


@pytest.mark.parametrize("weighted", [False, True])
def test_noise_passes_no_more_often_than_the_significance_allows(weighted):
    rng = np.random.default_rng(0)
    noise = {f"x{i}": rng.normal(size=2000) for i in range(300)}
    columns = {**noise, "status": outcomes(np.full(2000, 0.2), rng)}
    columns["w"] = rng.uniform(10, 90, 2000) if weighted else np.ones(2000)
    study = fit(columns, {"significance": 0.02}, weight_column="w")
    assert len(on_card(study)) <= 12  # Binomial(300, 0.02) is above this 1 time in 100.


def test_no_fields_points_run_against_its_bad_rates():
    rng = np.random.default_rng(0)
    debt = rng.normal(size=10_000)
    limit = 0.9 * debt + 0.44 * rng.normal(size=10_000)
    # Alone a high limit looks risky; beside the debt, a plain logit would reward it.
    status = outcomes(1 / (1 + np.exp(1.5 - 2 * debt + limit)), rng)
    columns = {"debt": debt, "limit": limit, "status": status}
    assert on_card(fit(columns)) == ["debt"]
    forced = fit(columns, {"fields": {"limit": {"edges": [-1, 0, 1]}}})
    assert_points_follow_bad_rates(forced)
    assert warned(forced, "flat_field") == ["limit"]


def test_a_column_given_twice_is_on_the_card_once():
    book = loan_book(5000)
    study = fit({**book, "copy": book["income"]})
    assert {"income", "copy"} & set(on_card(study)) == {"income"}
    assert warned(study, "collinear") == ["copy"]


def test_a_resample_that_lacks_a_level_gives_it_average_points():
    study = fit(loan_book())
    sample = study.split.train
    without_parents = sample.take(np.flatnonzero(sample.x[:, 3] != 1))
    model = study.trained.family.fit(without_parents, study.params, Run()).model
    average = model.card_points(without_parents.x)[:, 3].mean()
    assert (model.card_points(sample.x)[sample.x[:, 3] == 1, 3] == round(average)).all()


def test_a_short_card_keeps_the_strongest_fields():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(4, 10_000))
    status = outcomes(1 / (1 + np.exp(1 - np.array([0.4, 1.2, 0.3, 0.9]) @ x)), rng)
    study = fit({**dict(zip("abcd", x, strict=True)), "status": status}, {"max_fields": 2})
    assert on_card(study) == ["b", "d"]
    assert {each["reason"] for each in view(study).data["left_off"]} == {"the card is full"}


def test_a_level_with_no_bad_loan_gets_finite_points_and_a_warning():
    book = loan_book()
    study = fit({**book, "status": np.where(book["guarantor"] == "yes", "good", book["status"])})
    assert warned(study, "separation") == ["guarantor"]
    assert study.train.pd.min() > 1e-5


def test_weights_undo_oversampling():
    book = loan_book(60_000, intercept=-3.5)
    bad = book["status"] == "bad"
    kept = bad | (np.arange(60_000) % 10 == 0)
    sampled = {name: values[kept] for name, values in book.items()}
    study = fit({**sampled, "w": np.where(bad, 1, 10)[kept]}, weight_column="w")
    everyone = fit(book).split.train.x
    assert study.trained.model.predict(everyone).mean() == pytest.approx(bad.mean(), rel=0.04)
    renting = next(row for name, row in rows_of(study, "home").items() if name == "rent")
    assert renting["bad_rate"] == pytest.approx(bad[book["home"] == "rent"].mean(), rel=0.06)


def test_the_unit_of_the_weights_does_not_matter():
    book, weights = loan_book(), np.random.default_rng(0).uniform(0.5, 2, 2000)
    small, large = (fit({**book, "w": weights * by}, weight_column="w") for by in (2**-20, 2**20))
    assert np.array_equal(small.train.pd, large.train.pd)


def test_a_book_that_is_one_percent_bad_is_ranked_and_calibrated():
    study = fit(loan_book(30_000, intercept=-5.2), holdout=0.3)
    assert study.train.y.mean() == pytest.approx(0.01, abs=0.003)
    assert study.train.pd.mean() == pytest.approx(study.train.y.mean(), rel=0.01)
    assert roc_auc_score(study.test.y, study.test.pd) > 0.75


@pytest.mark.parametrize("rows", [12, 3000])
def test_with_nothing_to_learn_everyone_gets_the_books_bad_rate(rows):
    noise = np.random.default_rng(0).normal(size=rows)
    study = fit({"noise": noise, "status": ["bad", "good", "good", "good"] * (rows // 4)})
    model = study.trained.model
    assert model.used == []
    assert warned(study, "empty_card") == [None]
    assert study.train.pd == pytest.approx(0.25, abs=0.004)
    # 3 good to 1 bad is 600 + 20 · log2(3 / 50) = 518.8 points.
    assert (model.card_points(study.split.train.x).sum(axis=1) == 519).all()
    assert not model.contributions(study.split.train.x).any()


@pytest.mark.parametrize("seed", range(30))
def test_any_small_book_with_any_rules_gives_a_sound_card(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([12, 40, 300]))
    book = loan_book(rows, seed)
    book["status"][:2] = "bad", "good"
    book["wild"] = rng.choice([-1e308, -9, 0, 5e-324, 1e308, np.nan], rows)
    book["w"] = rng.lognormal(0, rng.choice([0, 3]), rows)
    params = {
        "min_bin_rows": int(rng.choice([1, 20])),
        "max_bins": int(rng.choice([2, 10])),
        "significance": 1,
        "age_field": "age",
        "fields": {"income": {"edges": [-5, 2e4, 1e9], "direction": "rising"}},
    }
    study = fit(book, params, weight_column="w", special_values=[-9] * (seed % 2))
    pd, y, weights = study.train.pd, study.train.y, study.train.weights
    assert np.average(pd, weights=weights) == pytest.approx(
        np.average(y, weights=weights), rel=0.02
    )


def test_the_card_does_not_depend_on_the_threads():
    one, four = (fit(loan_book(), run=Run(threads=count)).trained for count in (1, 4))
    assert one.artefact() == four.artefact()


def public_card(name):
    book = BOOKS[name]
    return train(
        public_table(book.file), Recipe(target=book.target, bad=book.bad, family="scorecard")
    )


@pytest.mark.parametrize("name", ["german", "hmeq", "heloc", "taiwan"])
def test_public_cards_are_short_ordered_and_calibrated(name):
    study = public_card(name)
    assert_points_follow_bad_rates(study)
    assert max(len(rows_of(study, feature)) for feature in on_card(study)) <= 11
    assert study.train.pd.mean() == pytest.approx(study.train.y.mean(), rel=0.005)


def test_a_blank_debt_ratio_in_hmeq_is_as_risky_as_the_data_says():
    study = public_card("hmeq")
    position = [feature.name for feature in study.trained.features].index("DEBTINC")
    blank = np.isnan(study.split.test.x[:, position])
    assert study.test.pd[blank].mean() == pytest.approx(0.62, abs=0.04)
