import math

import numpy as np
import orjson
import pytest

from cartera.core.errors import InvalidInput
from cartera.core.family import Artefact
from cartera.core.features import UNSEEN
from cartera.core.rendering.pictures import as_svg
from cartera.core.rendering.tables import as_csv, as_text
from cartera.core.trained import Trained
from tests.core.scorecard.cards import fit, on_card, points_at, rows_of, view
from tests.support.books import loan_book

BOOK = {**loan_book(), "noise": np.random.default_rng(3).normal(size=2000)}


@pytest.fixture(scope="module")
def study():
    return fit(BOOK)


@pytest.mark.parametrize(("points", "odds", "pdo"), [(600, 50, 20), (0, 1, 5), (700, 30, 100)])
def test_whole_points_add_up_to_a_score_that_converts_to_the_pd(points, odds, pdo):
    study = fit(BOOK, {"scale": {"points": points, "odds": odds, "pdo": pdo}})
    earned = study.trained.model.card_points(study.split.train.x)
    assert np.array_equal(earned, earned.round())
    good_odds = odds * 2 ** ((earned.sum(axis=1) - points) / pdo)
    assert study.train.pd == pytest.approx(1 / (1 + good_odds), rel=1e-12)
    assert study.train.pd.mean() == pytest.approx(study.train.y.mean(), rel=0.01)


def test_what_training_never_saw_gets_the_fields_average_points(study):
    earned = study.trained.model.card_points(study.split.train.x).mean(axis=0)
    assert points_at(study, "income", [np.nan]) == round(earned[0])
    assert points_at(study, "home", [UNSEEN, np.nan]).tolist() == [round(earned[3])] * 2


def test_a_contribution_is_the_points_lost_against_the_average_in_log_odds(study):
    model, x = study.trained.model, study.split.train.x
    earned = model.card_points(x)
    lost = (earned.mean(axis=0) - earned) * math.log(2) / 20
    assert model.contributions(x) == pytest.approx(lost, abs=1e-12)
    assert model.used == [0, 1, 2, 3, 4]


def test_a_row_scores_alike_alone_in_any_batch_and_after_storing(study):
    x = np.tile(study.split.train.x, (10, 1))
    x[:3, 0] = 1e308, -1e308, np.nan
    stored = orjson.loads(orjson.dumps(study.trained.artefact().document))
    model, loaded = study.trained.model, Trained.load(Artefact(stored)).model
    for method in ("predict", "card_points", "contributions"):
        together = getattr(model, method)(np.asfortranarray(x))
        alone = [getattr(loaded, method)(x[row : row + 1]) for row in range(50)]
        assert np.isfinite(together).all()
        assert np.array_equal(together, getattr(loaded, method)(np.ascontiguousarray(x)))
        assert np.array_equal(together[:50], np.concatenate(alone))


def test_a_row_of_the_card_describes_its_loans(study):
    bad, blank = BOOK["status"] == "bad", np.isnan(BOOK["debt"])
    assert rows_of(study, "debt")["blank"] == {
        "feature": "debt",
        "bin": "blank",
        "n": blank.sum(),
        "bad_rate": pytest.approx(bad[blank].mean()),
        "woe": pytest.approx(math.log(blank[~bad].mean() / blank[bad].mean()), abs=0.005),
        "points": points_at(study, "debt", [np.nan])[0],
    }
    for feature in on_card(study):
        assert sum(row["n"] for row in rows_of(study, feature).values()) == 2000


def test_the_card_comes_as_text_csv_and_a_picture_for_each_field(study):
    card = view(study)
    assert as_text(card).startswith("600 points mean 50 good to 1 bad")
    assert "no better than chance" in as_text(card)
    assert as_csv(card).splitlines()[0] == "feature,bin,points,n,bad_rate,woe"
    assert [panel.title for panel in card.picture.panels] == on_card(study)
    assert "rent" in as_svg(view(study, "Home").picture)


def test_a_card_without_fields_can_be_shown():
    card = view(fit({"x": [1, 2] * 6, "status": ["bad"] * 6 + ["good"] * 6}))
    assert "Everyone scores 487." in as_text(card)  # 600 + 20 · log2(1 / 50)
    assert "everyone" in as_svg(card.picture)


@pytest.mark.parametrize(
    ("feature", "message"), [("noise", "not on the card"), ("hom", 'Did you mean "home"')]
)
def test_asking_for_a_field_that_is_not_there_says_so(study, feature, message):
    with pytest.raises(InvalidInput, match=message):
        view(study, feature)
