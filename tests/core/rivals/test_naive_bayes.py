import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from cartera.core.families.naive_bayes.views import tables
from cartera.core.recipe import Recipe
from cartera.core.schema import Strict
from cartera.core.training import train
from tests.support.books import loan_book, table_of
from tests.support.public import public_table
from tests.support.r import run_r

AS_IN_R = {"family": "naive_bayes", "params": {"numeric": "gaussian", "calibrate": False}}


def test_the_textbooks_row_on_the_bank_data():
    recipe = Recipe(target="y", bad="yes", exclude=["fold"], cutoff=0.5, **AS_IN_R)
    study = train(public_table("bank/train.csv.gz"), recipe, public_table("bank/test.csv.gz"))
    counts = confusion_matrix(study.test.y, study.test.pd > study.trained.cutoff)
    assert counts.tolist() == [[6620, 743], [462, 413]]


def test_gaussian_equals_e1071_with_blanks_empty_cells_and_outliers():
    book = loan_book(400)
    good = book["status"] == "good"
    book["home"] = np.where(good & (book["age"] > 70), "boat", book["home"]).tolist()
    book["home"][:20] = [None] * 20
    book["constant_when_bad"] = np.where(good, book["age"] % 3, 0)
    new = {name: np.array(values) for name, values in book.items()}
    new["income"][:3], new["home"][30], new["age"][31] = [1e9, 4e5, -1e5], "tent", 400
    new["home"] = new["home"].tolist()
    study = train(table_of(**book), Recipe(target="status", bad="bad", **AS_IN_R), table_of(**new))

    def for_r(columns):
        lists = {name: np.array(values).tolist() for name, values in columns.items()}
        return {name: [v if v == v else None for v in values] for name, values in lists.items()}

    expected = run_r(
        """model <- naiveBayes(status ~ ., as.data.frame(input$book, stringsAsFactors = TRUE))
        list(pd = predict(model, as.data.frame(input$new), type = "raw")[, "bad"],
             age = model$tables$age)""",
        ["e1071"],
        book=for_r(book),
        new=for_r(new),
    )
    np.testing.assert_allclose(study.test.pd, expected["pd"], rtol=1e-9, atol=1e-300)
    (age,) = (row for row in tables(study, Strict()).table if row["feature"] == "age")
    ours = [[age["mean_bad"], age["sd_bad"]], [age["mean_good"], age["sd_good"]]]
    np.testing.assert_allclose(ours, expected["age"])


def test_calibration_undoes_evidence_that_is_counted_many_times():
    book = loan_book(8000, intercept=-3)
    book |= {f"debt_{copy}": book["debt"] for copy in range(10)}
    raw, calibrated = (
        train(
            table_of(**book),
            Recipe(target="status", bad="bad", family="naive_bayes", params={"calibrate": wanted}),
        ).test
        for wanted in (False, True)
    )
    assert raw.pd.mean() > 2 * raw.y.mean()
    assert calibrated.pd.mean() == pytest.approx(calibrated.y.mean(), rel=0.1)


def test_the_tables_hold_every_loan_and_a_blank_is_evidence():
    status = ["bad"] * 300 + ["good"] * 100 + ["bad"] * 100 + ["good"] * 1500
    book = table_of(debt=[None] * 400 + [1.0] * 1600, status=status)
    study = train(book, Recipe(target="status", bad="bad", family="naive_bayes", holdout=0))
    present, blank = tables(study, Strict()).table
    assert (present["n"], blank["n"], blank["bin"]) == (1600, 400, "blank")
    assert (blank["share_of_bad"], blank["share_of_good"]) == (300 / 400, 100 / 1600)
    assert blank["evidence"] == pytest.approx(np.log(12), abs=0.02)
