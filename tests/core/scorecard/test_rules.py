import numpy as np
import pytest

from cartera.core.errors import InvalidInput
from cartera.core.families.scorecard.params import ScorecardParams
from tests.core.scorecard.cards import fit, on_card, outcomes, points_at, rows_of, view, warned
from tests.support.books import loan_book

AGES = np.arange(18, 100)


def test_the_analysts_edges_are_kept_and_a_value_on_one_goes_up():
    book = loan_book()
    study = fit(book, {"fields": {"AGE": {"edges": [25, 40], "direction": "falling"}}})
    rows = rows_of(study, "age")
    assert list(rows) == ["< 25", "[25, 40)", "≥ 40"]
    assert rows["< 25"]["n"] == (book["age"] < 25).sum()
    expected = [row["points"] for row in rows.values()]
    assert points_at(study, "age", [24.999, 25, 40]).tolist() == expected


def test_an_interval_with_no_loans_scores_as_its_neighbour():
    study = fit(loan_book(), {"fields": {"age": {"edges": [10, 40, 120]}}})
    child, young, old, ancient = points_at(study, "age", [5, 20, 50, 130])
    assert child == young < old == ancient


def test_the_analysts_groups_are_kept_and_the_other_levels_share_one():
    study = fit(loan_book(), {"fields": {"home": {"groups": [["Rent", "own"]]}}})
    assert list(rows_of(study, "home")) == ["own | rent", "parents"]


def test_the_cards_own_bins_can_be_sent_back_as_rules():
    first = view(fit(loan_book())).data
    rules = {
        field["feature"]: {key: field[key] for key in ("edges", "groups") if key in field}
        for field in first["fields"]
    }
    second = view(fit(loan_book(), {"fields": rules})).data
    assert [row["bin"] for row in second["rows"]] == [row["bin"] for row in first["rows"]]


def riskier_at_both_ends():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, 10_000)
    return {"age": age, "status": outcomes(0.05 + ((age - 50) / 60) ** 2, rng)}


@pytest.mark.parametrize("edges", [None, [25, 35, 50, 70, 80]])
@pytest.mark.parametrize(("direction", "sign"), [("rising", -1), ("falling", 1)])
def test_points_follow_the_direction_given(edges, direction, sign):
    rule = {"edges": edges, "direction": direction}
    steps = np.diff(points_at(fit(riskier_at_both_ends(), {"fields": {"age": rule}}), "age", AGES))
    assert (sign * steps >= 0).all()
    assert steps.any()


def test_a_direction_that_the_data_denies_is_reported():
    study = fit(loan_book(), {"fields": {"income": {"direction": "rising"}}})
    assert "income" not in on_card(study)
    assert warned(study, "left_off_card") == ["income"]


@pytest.mark.parametrize("rule", [{}, {"edges": [30, 55, 75]}, {"direction": "falling"}])
def test_applicants_of_62_and_over_get_no_fewer_points_than_anyone_younger(rule):
    book = riskier_at_both_ends()
    free = points_at(fit(book), "age", AGES)
    assert free[AGES >= 62].min() < free[AGES < 62].max()
    points = points_at(fit(book, {"age_field": "age", "fields": {"age": rule}}), "age", AGES)
    assert points[AGES >= 62].min() >= points[AGES < 62].max() > points[0]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"fields": {"incme": {}}}, 'Did you mean "income"'),
        ({"fields": {"age": {"edges": [40, 25]}}}, "greater than the one before"),
        ({"fields": {"age": {"edgs": [40]}}}, 'Did you mean "edges"'),
        ({"fields": {"age": {"groups": [[20]]}}}, "is a number"),
        ({"fields": {"age": {}, "Age": {}}}, "two rules"),
        ({"fields": {"home": {"direction": "rising"}}}, "is a category"),
        ({"fields": {"home": {"groups": [["rnt"]]}}}, 'Did you mean "rent"'),
        ({"fields": {"home": {"groups": [["own"], ["OWN"]]}}}, "in two groups"),
        ({"age_field": "home"}, "must hold numbers"),
        ({"scale": {"pdo": 1}}, "at least 5"),
    ],
)
def test_a_rule_that_cannot_be_followed_says_why(params, message):
    with pytest.raises(InvalidInput, match=message):
        fit(loan_book(200), params)


def test_parameters_survive_being_stored():
    fields = {"age": {"edges": [25]}, "home": {"groups": [["own", 2, True]]}}
    params = ScorecardParams.parse({"fields": fields, "scale": {"pdo": 40}})
    assert ScorecardParams.parse(params.model_dump(mode="json")) == params
