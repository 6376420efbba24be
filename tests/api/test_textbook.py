"""The results that Alonso and Hoyos print for the bank data, over HTTP."""

import csv

import pytest

from tests.support.public import public_file

CLASSIC = {"method": "class", "cp": 0, "fold_column": "fold"}


@pytest.fixture(scope="module")
def bank(api):
    train, test = (api.upload(public_file(f"bank/{part}.csv.gz")) for part in ("train", "test"))
    return {"dataset_id": train["id"], "test_dataset_id": test["id"], "target": "y", "bad": "yes"}


def fit(api, bank, **request):
    return api.fit({"id": bank["dataset_id"]}, **bank, **request)


def counts(metrics):
    return tuple(metrics["confusion"][cell] for cell in ("tn", "fn", "fp", "tp"))


def held_out(api, model):
    return api.read(f"/models/{model['id']}/metrics")["test"]


def splits(node):
    return 1 + splits(node["left"]) + splits(node["right"]) if node["split"] else 0


def test_the_cp_table_is_rparts_and_names_the_tree_that_is_served(api, bank):
    grown = fit(api, bank, params=CLASSIC)
    pruned = api.ask("POST", f"/models/{grown['id']}/prune", {"rule": "min"}, 201)
    with public_file("bank/cptable_rpart.csv").open() as file:
        expected = [[float(cell) for cell in row] for row in list(csv.reader(file))[1:]]
    assert len(expected) == 32
    for model, nsplit in ((grown, expected[-1][1]), (pruned, 12)):
        table = api.read(f"/models/{model['id']}/cptable")
        rows = [
            [row[k] for k in ("cp", "nsplit", "rel_error", "xerror", "xstd")]
            for row in table["rows"]
        ]
        assert rows == [pytest.approx(row, abs=1e-9) for row in expected]
        assert table["selected_nsplit"] == nsplit
        assert splits(api.read(f"/models/{model['id']}/tree")["root"]) == nsplit
    assert (pruned["parent_id"], pruned["version"]) == (grown["id"], 2)
    assert "Root node error: 3765/32950" in api.read(
        f"/models/{grown['id']}/cptable", format="text"
    )


@pytest.mark.parametrize("split", ["gini", "information"])
def test_the_three_trees_give_the_printed_counts(api, bank, split):
    params = CLASSIC | {"split": split}
    shallow = fit(api, bank, params=params | {"maxdepth": 4})
    coarse = fit(api, bank, params=params | {"minsplit": 500})
    grown = fit(api, bank, params=params)
    pruned = api.ask("POST", f"/models/{grown['id']}/prune", {"nsplit": 12}, 201)
    assert counts(held_out(api, shallow)) == (7305, 720, 58, 155)
    assert counts(held_out(api, coarse)) == (7296, 697, 67, 178)
    assert counts(held_out(api, pruned)) == (7263, 653, 100, 222)


def test_the_four_level_tree_gives_the_printed_statistics(api, bank):
    test = held_out(api, fit(api, bank, params=CLASSIC | {"maxdepth": 4}))
    figures = [test["accuracy"], *test["accuracy_ci"], test["no_information_rate"], test["kappa"]]
    assert figures == pytest.approx([0.9056, 0.899, 0.9118, 0.8938, 0.2539], abs=5e-5)
    assert test["accuracy_p"] == pytest.approx(0.0002286, abs=5e-8)


def test_one_comparison_gives_the_printed_table(api, bank):
    classic = {"method": "class", "cp": 0, "xval": 0}
    candidates = [
        {"name": "shallow", "params": classic | {"maxdepth": 4}},
        {"name": "coarse", "params": classic | {"minsplit": 500}},
        {"name": "pruned", "params": classic | {"cp": 0.001328021}},
        {
            "name": "bayes",
            "family": "naive_bayes",
            "params": {"numeric": "gaussian", "calibrate": False},
            "cutoff": 0.5,
        },
        {"name": "logit", "family": "logit", "cutoff": 0.1352},
    ]
    request = bank | {"exclude": ["fold"], "candidates": candidates}
    rows = {r["name"]: r for r in api.ask("POST", "/comparisons", request, 201, wait=300)["rows"]}
    assert counts(rows["shallow"]["test"]) == (7305, 720, 58, 155)
    assert counts(rows["coarse"]["test"]) == (7296, 697, 67, 178)
    assert counts(rows["pruned"]["test"]) == (7263, 653, 100, 222)
    assert counts(rows["bayes"]["test"]) == (6620, 462, 743, 413)
    logit = [
        rows["logit"]["test"][k]
        for k in ("accuracy", "sensitivity", "specificity", "precision", "f1")
    ]
    assert logit == pytest.approx([0.846, 0.618, 0.873, 0.366, 0.460], abs=0.003)
    warnings = api.read(f"/models/{rows['logit']['model_id']}")["warnings"]
    named = {(warning["code"], warning["feature"]) for warning in warnings}
    assert {("collinear", "l_unknown"), ("separation", "def_yes")} <= named
