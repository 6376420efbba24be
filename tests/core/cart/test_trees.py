"""What a lender relies on, on made-up books."""

from dataclasses import replace

import numpy as np
import orjson
import pytest

from cartera.core.errors import InvalidInput
from cartera.core.families.cart import FAMILY, views
from cartera.core.families.cart.params import Preview, PruneChoice
from cartera.core.families.cart.prune import prune
from cartera.core.family import Run
from cartera.core.features import UNSEEN
from cartera.core.recipe import Recipe
from cartera.core.training import revise, train
from tests.support.books import loan_book, table_of

LOSS = {"missed_bad": 5, "refused_good": 1}


def grow(columns, run=None, bad="bad", **params):
    recipe = Recipe(target="status", bad=bad, holdout=0, features=[*columns.keys() - {"status"}])
    recipe = recipe.model_copy(update={"params": params, "features": sorted(recipe.features)})
    return train(table_of(**columns), recipe, run=run)


def status(is_bad):
    return np.where(is_bad, "bad", "good")


@pytest.mark.parametrize(
    ("good", "bad"), [(20_000_000, 20_000_001), (1.0, np.nextafter(1, 2)), (1.6e308, 1.7e308)]
)
def test_neighbouring_amounts_are_told_apart(good, bad):
    is_bad = np.arange(100) % 2 == 1
    study = grow({"amount": np.where(is_bad, bad, good), "status": status(is_bad)}, method="class")
    np.testing.assert_array_equal(study.train.pd, is_bad)


def test_a_book_with_few_bad_loans_gets_a_tree_and_true_pds():
    study = grow(loan_book(5000, intercept=-3.7))
    assert 0.03 < study.train.y.mean() < 0.07
    assert study.trained.model.nsplit > 2
    assert study.train.pd.mean() == pytest.approx(study.train.y.mean())
    assert 0 < study.train.pd.min() < study.train.pd.max() < 1


def test_many_levels_do_not_win_on_noise_but_do_on_signal():
    book, rng = loan_book(5000), np.random.default_rng(1)
    codes = rng.integers(0, 500, 5000)
    book["branch"] = [f"b{code}" for code in codes]
    rows = views.importance(grow(book), Preview()).data["rows"]
    assert sum(row["share"] for row in rows if row["feature"] == "branch") < 0.03
    book["status"] = status(rng.random(5000) < np.where(codes % 2, 0.8, 0.1))
    assert views.tree(grow(book), Preview()).data["root"]["split"]["feature"] == "branch"


def test_rows_that_print_the_same_cp_are_each_chosen_by_size():
    amounts = np.repeat([0, 1, 100, 101.000001], 10)
    columns = {"x": np.repeat(np.arange(4), 10), "status": amounts}
    model = grow(columns, bad=None, method="anova", cp=0, minbucket=2).trained.model
    assert f"{model.table.cp[1]:.5g}" == f"{model.table.cp[2]:.5g}"
    for nsplit in (1, 2, 0, 3):
        model = prune(model, PruneChoice(nsplit=nsplit)).model
        assert len(set(model.predict(np.arange(4.0)[:, None]))) == nsplit + 1
    with pytest.raises(InvalidInput, match="nearest have 2 and 3"):
        prune(model, PruneChoice(nsplit=9))


@pytest.mark.parametrize("method", ["probability", "class"])
def test_a_refit_of_a_pruned_tree_repeats_its_pruning(method):
    book = loan_book()
    study = grow(book, method=method)
    sizes = study.trained.model.table.nsplit.tolist()
    for choice in [*({"nsplit": size} for size in sizes[::-1]), {"rule": "1se"}, {"rule": "min"}]:
        study = revise(study, "prune", PruneChoice(**choice))
        again = train(table_of(**book), study.trained.recipe)
        np.testing.assert_array_equal(again.train.pd, study.train.pd, str(choice))


def test_a_path_names_each_branch_and_says_when_one_was_presumed():
    x = np.arange(400.0)
    is_bad = x % 10 < np.select([x < 100, x < 150], [0, 5], 10)
    columns = {"x": np.select([x < 100, x < 150], [1, 2], 3), "status": status(is_bad)}
    model = grow(columns, method="anova", cp=0).trained.model
    assert model.path(np.array([2.0])) == [
        {"condition": "all loans", "n": 400, "pd": 275 / 400},
        {"condition": "x < 2.5", "n": 150, "pd": 25 / 150},
        {"condition": "x >= 1.5", "n": 50, "pd": 0.5},
    ]
    _, step = model.path(np.array([np.nan]))
    assert step["condition"].startswith("x >= 2.5 (presumed")


def test_a_rule_lists_only_the_levels_that_reach_its_leaf():
    grade = np.repeat(["a", "b", "c", "d"], 100)
    is_bad = np.arange(400) % 100 < np.repeat([2, 25, 60, 95], 100)
    rows = views.rules(grow({"grade": grade, "status": status(is_bad)}, cp=0), Preview()).table
    assert [row["rule"] for row in rows] == [f"grade in {{{level}}}" for level in "dcba"]


def test_each_rule_covers_exactly_its_leafs_rows():
    book = loan_book()
    for row in views.rules(grow(book, cp=0.001), Preview()).data["rows"]:
        covered = np.ones(2000, bool)
        for condition in row["conditions"]:
            values = book[condition["feature"]]
            if "categories" in condition:
                covered &= np.isin(values, condition["categories"])
                continue
            inside = values >= (condition["at_least"] or -np.inf)
            inside &= (values < (condition["below"] or np.inf)) & (not condition["blank_only"])
            covered &= np.where(np.isnan(values), bool(condition["blank"]), inside)
        assert covered.sum() == row["n"]


def test_xerror_is_in_the_loss_that_was_asked_for():
    # Any tree refuses the 100 risky loans, 50 of them good, and approves 10 bad among the rest.
    is_bad = np.concatenate([np.arange(100) < 50, np.arange(900) < 10])
    columns = {"risky": np.arange(1000) < 100, "status": status(is_bad)}
    table = grow(columns, method="class", cp=0, loss=LOSS).trained.model.table
    np.testing.assert_allclose(table.xerror, [1, (50 * 1 + 10 * 5) / (60 * 5)])


@pytest.mark.parametrize("settings", [{}, {"loss": LOSS}, {"prior": {"good": 0.5, "bad": 0.5}}])
def test_the_cutoff_gives_each_leafs_class_and_the_pd_is_the_real_books(settings):
    study = grow(loan_book(), method="class", cp=0, **settings)
    pd, is_bad, model = study.train.pd, study.train.y == 1, study.trained.model
    refused, cost = (
        pd > model.cutoff,
        {"missed_bad": 1, "refused_good": 1, **settings.get("loss", {})},
    )
    if "prior" in settings:
        cost = {"missed_bad": 0.5 / is_bad.mean(), "refused_good": 0.5 / (1 - is_bad.mean())}
    loss = cost["missed_bad"] * (is_bad & ~refused) + cost["refused_good"] * (refused & ~is_bad)
    assert loss.sum() == pytest.approx(model.table.rel_error[-1] * model.tree.root.risk, rel=0.01)
    assert pd.mean() == pytest.approx(is_bad.mean(), abs=1e-3)


def test_an_even_leaf_is_good():
    columns = {
        "x": np.arange(100) < 40,
        "status": status((np.arange(100) < 40) | (np.arange(100) >= 70)),
    }
    study = grow(columns, method="anova", cp=0, loss={})
    assert study.train.pd[-1] == study.trained.cutoff == 0.5


@pytest.mark.parametrize("method", ["probability", "class", "anova"])
def test_no_row_is_dropped_for_a_blank(method):
    book = loan_book()
    book["income"] = np.where(np.arange(2000) % 10 < 3, np.nan, book["income"])
    root = views.tree(grow(book, method=method), Preview()).data["root"]
    assert root["n"] == root["left"]["n"] + root["right"]["n"] == 2000


@pytest.mark.parametrize("distinct", [10, 1000])
@pytest.mark.parametrize("like", ["low", "high", "neither"])
def test_blanks_are_learned(distinct, like):
    x = np.arange(1000.0) % distinct
    is_blank = np.random.default_rng(0).random(1000) < 0.2
    is_bad = is_blank | {"low": x < distinct / 2, "high": x >= distinct / 2, "neither": False}[like]
    study = grow({"x": np.where(is_blank, np.nan, x), "status": status(is_bad)}, shrinkage=0)
    assert study.trained.model.nsplit == 1
    np.testing.assert_array_equal(study.train.pd, is_bad)


def test_the_default_method_has_the_cp_table_of_anova():
    shared = {"cp": 0.001, "minbucket": 20, "missing": "surrogate"}
    ours = grow(loan_book(), shrinkage=0, **shared).trained.model.table
    anova = grow(loan_book(), method="anova", **shared).trained.model.table
    np.testing.assert_equal(vars(ours), vars(anova))


def test_shrinkage_damps_a_step_by_the_size_of_its_parent():
    is_bad = np.arange(100) < 40
    study = grow({"x": is_bad, "status": status(is_bad)}, shrinkage=100)
    np.testing.assert_allclose(study.train.pd, np.where(is_bad, 0.4 + 0.6 / 2, 0.4 - 0.4 / 2))


def test_misclassification_takes_the_split_with_fewest_errors():
    # a parts (400, 400) into (300, 100) and (100, 300); b into (210, 400) and (190, 0).
    row = np.arange(400)
    a, b = np.concatenate([row < 300, row < 100]), np.concatenate([row < 210, row < 400])
    columns = {"a": a, "b": b, "status": status(np.arange(800) >= 400)}
    for split, feature in ("gini", 1), ("misclassification", 0):
        model = grow(columns, method="class", split=split, cp=0, maxdepth=1).trained.model
        assert model.used == [feature]


def test_many_levels_are_ordered_when_there_are_several_classes():
    codes = np.arange(1200) % 30
    columns = {"branch": [f"b{code}" for code in codes], "status": np.array([*"ABC"])[codes % 3]}
    study = grow(columns, bad=None, method="class")
    np.testing.assert_array_equal(study.train.pd, np.eye(3)[codes % 3])


@pytest.mark.parametrize("method", ["probability", "class"])
def test_a_pd_is_the_same_alone_in_a_batch_on_any_threads_and_after_storing(method):
    study = grow(loan_book(), Run(threads=1), method=method, cp=0)
    model, x = study.trained.model, study.split.train.x.copy()
    draw = np.random.default_rng(0).random(x.shape)
    odd = [UNSEEN if feature.is_category else 1e308 for feature in model.features]
    x = np.where(draw < 0.2, np.nan, np.where(draw < 0.3, odd, x))
    pd = model.predict(x)
    np.testing.assert_array_equal(pd, [model.predict(row[None])[0] for row in x])
    np.testing.assert_array_equal(pd, FAMILY.load(model.artefact(), model.features).predict(x))
    other = grow(loan_book(), Run(threads=4), method=method, cp=0).trained.model
    np.testing.assert_equal(vars(other.artefact()), vars(model.artefact()))
    np.testing.assert_allclose(
        model.contributions(x).sum(axis=1), pd - study.train.y.mean(), atol=1e-12
    )


def test_a_stored_tree_with_a_loop_is_refused():
    model = grow(loan_book()).trained.model
    stored = model.artefact()
    looped = replace(
        stored, arrays={**stored.arrays, "node_left": stored.arrays["node_left"].clip(0, 1)}
    )
    with pytest.raises(InvalidInput, match="damaged"):
        FAMILY.load(looped, model.features)


@pytest.mark.parametrize("kind", ["binary", "stump", "classes", "number"])
@pytest.mark.parametrize("name", FAMILY.analyses)
def test_every_analysis_is_plain_json(name, kind):
    book = loan_book(500)
    study = {
        "binary": lambda: grow(book, method="class", cp=0),
        "stump": lambda: grow(book, cp=1, xval=0),
        "classes": lambda: grow(
            {**book, "status": book.pop("home")}, bad=None, method="class", cp=0
        ),
        "number": lambda: grow({**book, "status": book["age"] ** 2}, bad=None, method="anova"),
    }[kind]()
    analysis = FAMILY.analyses[name]
    answer = orjson.loads(orjson.dumps(getattr(views, name)(study, analysis.query()).data))
    assert answer.keys() == analysis.example.keys()


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"xval": 0}, "needs folds"),
        ({"xval": 1}, "at least 2"),
        ({"cp": -1}, "cp"),
        ({"loss": {"missed": 5}}, "missed_bad"),
        ({"prior": {"bad": 0.3}}, "add up to 1"),
        ({"prior": {"yes": 0.3, "no": 0.7}}, '"good", "bad"'),
        ({"method": "class", "shrinkage": 5}, "only to the method"),
    ],
)
def test_bad_parameters_are_named(params, cause):
    with pytest.raises(InvalidInput, match=cause):
        grow(loan_book(100), **params)
