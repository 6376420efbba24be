import numpy as np
import orjson
import pytest
from sklearn.metrics import confusion_matrix

from cartera.core.errors import InvalidInput
from cartera.core.evaluation import views
from cartera.core.evaluation.analyses import ANALYSES, MetricsQuery
from cartera.core.recipe import Recipe
from cartera.core.rendering.pictures import as_svg
from cartera.core.rendering.tables import as_csv
from cartera.core.training import train
from tests.support.books import loan_book, table_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fitted(test=None, **recipe):
    recipe = {"target": "status", "bad": "bad", "family": "logit"} | recipe
    return train(table_of(**loan_book(600)), Recipe(**recipe), test)


def answer(name, study):
    view = getattr(views, name)(study, ANALYSES[name].query())
    return view, orjson.loads(orjson.dumps(view.data))


def keys_within(example, real):
    if isinstance(example, list):
        return keys_within(example[0], real[0])
    if isinstance(example, dict):
        return all(key in real and keys_within(example[key], real[key]) for key in example)
    return True


@pytest.mark.parametrize("name", ANALYSES)
def test_each_analysis_answers_as_its_example_does_and_can_be_shown(name):
    view, data = answer(name, fitted())
    assert ANALYSES[name].example
    assert keys_within(ANALYSES[name].example, data)
    assert len(as_csv(view).splitlines()) == len(view.table) + 1
    assert name == "metrics" or "train" in as_svg(view.picture)


@pytest.mark.parametrize("name", ANALYSES)
def test_each_analysis_does_without_test_rows_or_their_bad_loans(name):
    assert answer(name, fitted(holdout=0))[1]["test"] is None
    all_good = table_of(**loan_book(20, seed=1) | {"status": ["good"] * 20})
    tested = answer(name, fitted(all_good))[1]["test"]
    assert tested
    assert tested.get("auc") is None


def test_the_threshold_is_the_models_cutoff_unless_given():
    study = fitted(cutoff=0.3)
    for given, used in [(None, 0.3), (0, 0), (0.6, 0.6)]:
        data = views.metrics(study, MetricsQuery(threshold=given)).data
        counts = confusion_matrix(study.test.y, study.test.pd > used).ravel().tolist()
        assert (data["threshold"], list(data["test"]["confusion"].values())) == (used, counts)


def test_a_rating_and_an_amount_have_metrics_but_no_curves():
    rating = fitted(target="home", bad=None, family="cart", params={"method": "class"})
    view, data = answer("metrics", rating)
    assert np.sum(data["test"]["confusion"]) == data["test"]["n"] == len(rating.test.y)
    assert "sensitivity of rent" in as_csv(view)
    amount = fitted(target="income", bad=None, family="cart", params={"method": "anova"})
    errors = amount.train.pd - amount.train.y
    assert answer("metrics", amount)[1]["train"]["mse"] == pytest.approx(np.mean(errors**2))
    with pytest.raises(InvalidInput, match="needs a PD"):
        answer("roc", amount)
    with pytest.raises(InvalidInput, match="needs a PD"):
        views.metrics(rating, MetricsQuery(threshold=0.5))
