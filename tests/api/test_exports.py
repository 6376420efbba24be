"""A version leaves the service, and comes back."""

import io
import json

import openpyxl
import pytest

import cartera
from tests.core.exports.engines import in_sqlite
from tests.support.books import applicants_of, loan_book
from tests.support.server import unique

APPLICANTS = applicants_of(loan_book(40, seed=5))


def export(api, model, status=200, **query):
    response = api.get(f"/models/{model['id']}/export", params=query)
    assert response.status_code == status, response.text
    return response


def bring(api, content, status=201, **query):
    response = api.post("/models/import", content=content, params=query)
    assert response.status_code == status, response.text
    return response.json()


def answers(api, model):
    keys = ("decision", "pd", "points", "reasons")
    return [{key: each[key] for key in keys} for each in api.score_all(model, APPLICANTS)]


def test_an_imported_version_decides_as_the_original(api, model):
    copy = bring(api, export(api, model).content, name=unique("imported"))
    assert (copy["version"], copy["live"], copy["dataset_id"]) == (1, False, None)
    for key in ("family", "params", "features", "cutoff", "summary", "warnings"):
        assert copy[key] == model[key]
    assert answers(api, copy) == answers(api, model)
    api.read(f"/models/{copy['id']}/roc", 409)
    book = openpyxl.load_workbook(io.BytesIO(export(api, copy, format="xlsx").content))
    assert "no roc" in dict(book["model"].values)


def test_the_library_gives_the_pds_of_the_service(api, model):
    own = cartera.fit(loan_book(), target="status", bad="bad", family=model["family"])
    served = [answer["pd"] for answer in answers(api, model)]
    for each in (own, cartera.load(export(api, model).content)):
        assert each.score(loan_book(40, seed=5))["pd"].to_pylist() == served


def test_sql_gives_the_pds_of_a_recalibrated_version(api, logit):
    moved = api.ask("POST", f"/models/{logit['id']}/recalibrate", {"bad_rate": 0.05}, 201)
    response = export(api, moved, format="sql", dialect="sqlite")
    assert response.headers["content-disposition"].endswith(f'"{logit["name"]}-v2.sql"')
    served = [answer["pd"] for answer in answers(api, moved)]
    assert in_sqlite(response.content, APPLICANTS) == pytest.approx(served, abs=1e-9)


def test_a_warning_that_blocks_promotion_travels(api):
    book = loan_book(500)
    leaky = api.fit(api.upload(book | {"written_off": 1 * (book["status"] == "bad")}))
    copy = bring(api, export(api, leaky).content)
    assert (copy["name"], copy["version"]) == (leaky["name"], 2)
    assert "possible_leak" in api.ask("POST", f"/models/{copy['id']}/promote", {}, 409)["detail"]


def test_refusals(api, live_model_of):
    knn = live_model_of("knn")
    assert "no SQL or PMML" in export(api, knn, 422, format="pmml").json()["detail"]
    export(api, knn, 422, format="pickle")
    document, scorer = export(api, knn).json(), api.with_role("scorer")
    export(scorer, knn, 403)
    bring(scorer, json.dumps(document), 403)
    bring(api, b"not json", 422)
    bring(api, json.dumps(document | {"name": "a/b"}), 422)
    bring(api, json.dumps(document | {"arrays": {}}), 422)
