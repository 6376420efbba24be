import numpy as np
import pytest
from statsmodels.stats.contingency_tables import mcnemar

from cartera.core.catalog import NAMES
from cartera.core.errors import InvalidInput
from cartera.core.evaluation.comparison import compare
from cartera.core.evaluation.requests import Contest
from cartera.core.family import Run
from cartera.core.recipe import Recipe
from cartera.core.rendering.pictures import as_svg
from cartera.core.training import train
from tests.support.books import loan_book, table_of
from tests.support.public import public_table

OUTCOME = {"target": "status", "bad": "bad"}
LOGIT = {"family": "logit"}
STUMP = {"name": "stump", "family": "cart", "params": {"maxdepth": 1}}


def compared(book, candidates, test=None, **contest):
    contest = Contest.parse(OUTCOME | {"candidates": candidates} | contest)
    return compare(table_of(**book), contest, test and table_of(**test), Run())


def test_one_comparison_gives_the_textbooks_table():
    tree = {"method": "class", "cp": 0, "fold_column": "fold"}
    raw_bayes = {"numeric": "gaussian", "calibrate": False}
    candidates = [
        {"params": tree | {"maxdepth": 4}},
        {"params": tree | {"minsplit": 500}},
        {"family": "naive_bayes", "params": raw_bayes, "cutoff": 0.5},
        {"family": "logit", "cutoff": 0.1352},
    ]
    contest = Contest(target="y", bad="yes", candidates=candidates, folds=2)
    tables = public_table("bank/train.csv.gz"), public_table("bank/test.csv.gz")
    result = compare(tables[0], contest, tables[1], Run())
    *exact, logit = (row["test"] for row in result.view.data["rows"])
    assert [list(test["confusion"].values()) for test in exact] == [
        [7305, 58, 720, 155],
        [7296, 67, 697, 178],
        [6620, 743, 462, 413],
    ]
    figures = [logit[key] for key in ("accuracy", "sensitivity", "specificity", "precision", "f1")]
    assert figures == pytest.approx([0.846, 0.618, 0.873, 0.366, 0.460], abs=0.003)
    assert "fold" not in [feature.name for feature in result.studies[-1].trained.features]


def test_by_default_every_family_enters_as_it_would_be_fitted_alone():
    book = loan_book(500)
    result = compared(book, [], seed=3, folds=2)
    assert result.names == NAMES
    for name, study in zip(result.names, result.studies, strict=True):
        alone = train(table_of(**book), Recipe(**OUTCOME, family=name, seed=3))
        assert np.array_equal(study.test.pd, alone.test.pd)
        assert f"{name}, AUC" in as_svg(result.view.picture)


def test_the_test_rows_have_no_say_in_which_is_best():
    reversed_outcomes = loan_book(seed=1)
    reversed_outcomes["status"] = np.where(reversed_outcomes["status"] == "bad", "good", "bad")
    data = compared(loan_book(), [STUMP, LOGIT], reversed_outcomes).view.data
    stump, logit = data["rows"]
    assert stump["test"]["auc"] > logit["test"]["auc"]
    assert data["best"] == "logit"


def test_a_clearly_worse_model_is_tested_against_the_best_and_not_offered():
    result = compared(loan_book(), [STUMP, LOGIT])
    data = result.view.data
    stump, logit = ((s.test.pd > s.trained.cutoff) == s.test.y for s in result.studies)
    agreement = np.bincount(2 * stump + logit).reshape(2, 2)
    assert data["rows"][0]["mcnemar_p"] == pytest.approx(mcnemar(agreement, exact=False).pvalue)
    assert data["rows"][0]["delong_p"] < 0.001
    assert (data["best"], data["simpler"], data["rows"][1]["delong_p"]) == ("logit", None, None)


@pytest.mark.parametrize(("holdout", "rows"), [(0.3, "test"), (0, "cross_validation")])
def test_a_simpler_model_that_is_about_as_good_is_offered(holdout, rows):
    # The risk is a step, which a stump finds, and a slope too faint to be proved on these rows.
    rng = np.random.default_rng(3)
    arrears, debt = rng.integers(0, 2, 1500), rng.random(1500)
    bad = rng.random(1500) < 0.05 + 0.5 * arrears + 0.06 * debt
    book = {"arrears": arrears, "debt": debt, "status": np.where(bad, "bad", "good")}
    data = compared(book, [STUMP, LOGIT], holdout=holdout).view.data
    assert (data["best"], data["simpler"], data["tests_on"]) == ("logit", "stump", rows)
    assert '"stump" is simpler and not significantly worse' in data["verdict"]


def test_unnamed_candidates_are_numbered():
    contest = Contest(**OUTCOME, candidates=[LOGIT, LOGIT, {"name": "logit-2"}, LOGIT])
    assert list(contest.recipes()) == ["logit", "logit-3", "logit-2", "logit-4"]


@pytest.mark.parametrize(
    ("candidates", "contest", "message"),
    [
        ([STUMP, STUMP], {}, 'Two candidates are called "stump"'),
        ([{"family": "logt"}], {}, 'Did you mean "logit"'),
        ([LOGIT, {"params": {"maxdept": 2}}], {}, r'candidates\.1\.params.*"maxdepth"'),
        ([{"params": {"method": "anova"}}], {"bad": None}, 'Say in "bad"'),
    ],
)
def test_a_wrong_contest_says_what_would_be_right(candidates, contest, message):
    with pytest.raises(InvalidInput, match=message):
        compared(loan_book(100), candidates, **contest)
