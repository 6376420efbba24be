"""A damaged file is refused in words, or else it is a model that works."""

import base64
import copy
import json
import random
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from cartera.core.analysis import analyse
from cartera.core.catalog import NAMES
from cartera.core.errors import Conflict, InvalidInput, TooLarge
from cartera.core.exports.importing import imported
from cartera.core.rendering.formats import render
from cartera.core.scoring import Scorer
from cartera.core.serial import to_json
from cartera.core.study import Study
from tests.core.exports.cases import EXTREMES, fitted
from tests.core.exports.engines import exported
from tests.support.books import loan_book, table_of

FITS = {name: (name, {}, {}) for name in NAMES} | {
    "surrogates": ("cart", {"method": "class", "cp": 0.005}, {}),
    "amounts": ("cart", {"method": "anova", "cp": 0.01}, {"target": "income", "bad": None}),
    "classes": ("cart", {"method": "class", "cp": 0.01}, {"target": "home", "bad": None}),
    "stepwise": ("logit", {"selection": "stepwise"}, {}),
    "subsets": ("logit", {"selection": "best_subset"}, {}),
    "gaussian": ("naive_bayes", {"numeric": "gaussian"}, {}),
    "every loan": ("knn", {"k": 5, "calibrate": False}, {}),
}
NUMBERS = [0, 1, -1, 2, 7, 0.5, 10**6, 2**63, 1e99, -1e99, 1e308, -1e308, 5e-324]
OTHERS = [None, True, "", "x", "NaN", "\0", "category", "number", [], {}, [[]], [1], {"a": 1}]


@cache
def study_of(name):
    family, params, recipe = FITS[name]
    book = loan_book(500)
    book["age"][::9] = -9
    return fitted(table_of(**book), family, params, special_values=[-9], **recipe)


@pytest.mark.parametrize("name", FITS)
def test_a_round_trip_changes_nothing(name):
    study = study_of(name)
    content = exported(study, "json")
    # As after a tool such as jq, which writes 1.0 as 1.
    rewritten = json.loads(
        content, parse_float=lambda t: int(t[:-2]) if t[-2:] == ".0" else float(t)
    )
    for file in (content, json.dumps(rewritten).encode()):
        called, trained = imported(file)
        assert called == "loans"
        assert np.array_equal(trained.predict(study.split.train.x), study.train.pd)
        assert json.loads(exported(Study(trained, no_rows), "json")) == json.loads(content)


def no_rows():
    raise Conflict("No rows.")


def mutate(document, rng):
    if document["arrays"] and rng.random() < 0.4:
        return mutate_array(rng.choice(list(document["arrays"].values())), rng)
    holder = document["model"]
    key = rng.choice(["model"] * 12 + ["features"] * 4 + list(holder))
    while isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.93:
        holder = holder[key]
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    luck = rng.random()
    if luck < 0.1:
        del holder[key]
    elif luck < 0.2 and isinstance(holder, list):
        holder.append(holder[key])
    else:
        holder[key] = rng.choice(NUMBERS if luck < 0.8 else OTHERS)
    return None


def mutate_array(array, rng):
    values = np.frombuffer(base64.b64decode(array["base64"]), array["dtype"]).copy()
    if rng.random() < 0.15 or not len(values):
        array["shape"][0] = max(array["shape"][0] - 1, 0)
        values = values[: np.prod(array["shape"])]
    else:
        is_float = values.dtype.kind == "f"
        odd = (
            [*NUMBERS, np.nan, np.inf] if is_float else [0, 1, -1, 2, 9, np.iinfo(values.dtype).max]
        )
        values[rng.randrange(len(values))] = rng.choice([*odd, rng.choice(values)])
    array["base64"] = base64.b64encode(values.tobytes()).decode()


def assert_works(trained):
    rng = np.random.default_rng(0)
    choices = [
        [np.nan, *range(-1, len(f.levels))]
        if f.is_category
        else [np.nan, f.typical, f.low, f.high, *f.special, *EXTREMES]
        for f in trained.features
    ]
    x = np.column_stack([rng.choice(each, 60) for each in choices])
    predicted = trained.predict(x)
    assert np.isfinite(predicted).all()
    if trained.outcome.kind != "number":
        assert ((predicted >= 0) & (predicted <= 1)).all()
    if trained.outcome.kind == "binary":
        scorer = Scorer(trained)
        assert np.isfinite(scorer.decide(x).points).all()
        assert np.isfinite(trained.model.contributions(x)).all()
        to_json([scorer.answers(x[:3]), scorer.contract.json_schema(), trained.model.path(x[0])])
    to_json(trained.model.summary())
    study = Study(trained, no_rows)
    for analysis in trained.family.analyses:
        with suppress(Conflict):
            view = analyse(study, analysis, {})
            assert render(view, "json")
            assert render(view, "text")
    imported(exported(study, "json"))
    with suppress(InvalidInput):
        exported(study, "sql")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", FITS)
def test_no_mutation_gives_a_model_that_fails(name):
    content, rng, refused = exported(study_of(name), "json"), random.Random(name), 0
    for _ in range(150):
        document = json.loads(content)
        mutate(document, rng)
        try:
            _, trained = imported(json.dumps(document).encode())
        except InvalidInput:
            refused += 1
        else:
            assert_works(trained)
    assert 20 < refused < 145


def test_a_cycle_in_a_tree_is_refused():
    document = json.loads(exported(study_of("surrogates"), "json"))
    stored = document["arrays"]["node_left"]
    left = np.frombuffer(base64.b64decode(stored["base64"]), "<i8").copy()
    inner = np.flatnonzero(left)[1]
    left[inner] = inner
    stored["base64"] = base64.b64encode(left.tobytes()).decode()
    with pytest.raises(InvalidInput, match="do not form a tree"):
        imported(json.dumps(document).encode())


def test_an_array_cannot_hold_objects_or_claim_more_than_it_has():
    document = json.loads(exported(study_of("knn"), "json"))
    for change in ({"dtype": "object"}, {"shape": [2**31 - 1, 2**31 - 1]}, {"base64": "ñ"}):
        damaged = copy.deepcopy(document)
        damaged["arrays"]["points"] |= change
        with pytest.raises(InvalidInput, match="points"):
            imported(json.dumps(damaged).encode())


@pytest.mark.parametrize("content", [b"", b"[]", b"{}", b"\x80\x04K\x01.", b"[" * 5000])
def test_what_is_no_export_is_refused(content):
    with pytest.raises(InvalidInput, match="The file is not"):
        imported(content)


def test_millions_of_values_are_refused_before_they_are_parsed():
    with pytest.raises(TooLarge):
        imported(b"[" + b"[]," * 2_000_000 + b"[]]")
