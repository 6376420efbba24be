"""What an applicant may be, for every family."""

import json
import math

import jsonschema
import numpy as np
import pytest

from tests.api.applicants import RISKY, SAFE
from tests.support.books import applicants_of, loan_book
from tests.support.public import public_file

RESULT = ("decision", "pd", "points", "grade", "reasons", "warnings")


def result(answer):
    return {key: answer[key] for key in RESULT}


def warned(answer):
    return [(warning["code"], warning["feature"]) for warning in answer["warnings"]]


def test_the_answer_is_whole(api, model):
    safe, risky = api.score(model, SAFE), api.score(model, RISKY)
    assert (safe["decision"], safe["reasons"], safe["warnings"]) == ("approve", [], [])
    assert risky["decision"] == "decline"
    assert 1 <= len(risky["reasons"]) <= 4
    assert risky["model"] == {key: model[key] for key in ("id", "name", "version")}
    for answer in (safe, risky):
        odds = (1 - answer["pd"]) / answer["pd"]
        assert answer["points"] == pytest.approx(600 + 20 * math.log2(odds / 50))
        assert (
            sum(answer.get("field_points", {"all": answer["points"]}).values()) == answer["points"]
        )


@pytest.mark.parametrize(
    "respelled",
    [
        {"guarantor": "Yes"},
        {"guarantor": "yes "},
        {"guarantor": "YES"},
        {"guarantor": True},
        {"guarantor": 1},
        {"income": "9000"},
        {"income": " 9,000.00 "},
        {"status": "good"},
    ],
)
def test_another_spelling_means_the_same(api, model, respelled):
    clean = RISKY | {"guarantor": "yes"}
    assert result(api.score(model, clean | respelled)) == result(api.score(model, clean))


def test_keys_match_in_any_case_but_only_once(api, model):
    shouted = {f" {key.upper()}": value for key, value in RISKY.items()}
    assert result(api.score(model, shouted)) == result(api.score(model, RISKY))
    assert "twice" in api.score(model, RISKY | {"Income": 1}, status=422)["detail"]


def test_alone_in_a_batch_and_in_a_file_are_the_same(api, model):
    book = loan_book(60, seed=5)
    del book["status"]
    applicants = applicants_of(book)
    alone = [result(api.score(model, applicant)) for applicant in applicants]
    assert [result(answer) for answer in api.score_all(model, applicants)] == alone
    rows = api.results_of(api.send_file("/batches", book, model=model["id"]))
    assert [(float(r["pd"]), float(r["points"])) for r in rows] == [
        (a["pd"], a["points"]) for a in alone
    ]
    assert [result(api.read(f"/decisions/{row['decision_id']}")) for row in rows] == alone


def test_a_code_keeps_its_leading_zero_and_is_found_without_it(api, model):
    book = loan_book()
    book["postcode"] = np.where(book.pop("home") == "rent", "01234", "56789")
    coded = api.fit(api.upload(book), family=model["family"])
    applicant = {key: value for key, value in RISKY.items() if key != "home"} | {"debt": 0.3}
    text, number, other = (
        api.score(coded, applicant | {"postcode": p}) for p in ("01234", 1234, 56789)
    )
    assert result(text) == result(number)
    assert text["warnings"] == []
    assert text["pd"] != other["pd"]


def test_a_number_that_was_whole_may_be_a_fraction_or_null(api, model):
    book = loan_book()
    book["age"] = np.where(book["status"] == "bad", 30, 31) + np.random.default_rng(0).integers(
        -1, 2, 2000
    )
    aged = api.fit(api.upload(book), family=model["family"])
    fraction = api.score(aged, SAFE | {"age": 30.9})
    assert api.read(f"/decisions/{fraction['decision_id']}")["applicant"]["age"] == 30.9
    assert fraction["warnings"] == []
    assert warned(api.score(aged, SAFE | {"age": None})) == [("unexpected_blank", "age")]


def test_a_fraction_is_not_cut_to_a_whole_number(api, logit):
    pd = {age: api.score(logit, RISKY | {"age": age})["pd"] for age in (30, 30.9, 31)}
    assert pd[30] > pd[30.9] > pd[31]


@pytest.mark.parametrize(
    ("odd", "code"),
    [
        ({"home": "boat"}, "unseen_category"),
        ({"income": None}, "unexpected_blank"),
        ({"income": -5}, "out_of_range"),
        ({"income": 0}, "out_of_range"),
        ({"income": 1e308}, "out_of_range"),
    ],
)
def test_what_training_never_saw_is_referred(api, model, odd, code):
    for applicant in (SAFE, RISKY):
        answer = api.score(model, applicant | odd)
        assert (answer["decision"], warned(answer)) == ("refer", [(code, *odd)])
        assert 0 <= answer["pd"] <= 1
        assert answer["reasons"]


def test_a_blank_that_training_had_is_no_warning(api, model):
    without = {key: value for key, value in SAFE.items() if key != "debt"}
    answers = [
        api.score(model, a) for a in (without, SAFE | {"debt": None}, SAFE | {"debt": "N/A"})
    ]
    assert result(answers[0]) == result(answers[1]) == result(answers[2])
    assert answers[0]["warnings"] == []


@pytest.mark.parametrize("applicant", [{}, dict.fromkeys(SAFE), {"status": "good"}])
def test_an_empty_applicant_is_refused(api, model, applicant):
    assert "no value" in api.score(model, applicant, status=422)["detail"]


def test_a_misspelled_field_is_refused_with_a_suggestion(api, model):
    problem = api.score(model, {"incme": 1000, "debt": 0.2}, status=422)
    assert problem["errors"] == [
        {"field": "incme", "message": 'No field "incme". Did you mean "income"?'}
    ]


@pytest.mark.parametrize(
    "value",
    ["plenty", "NaN", "Infinity", math.nan, math.inf, [1], {"a": 1}, True, "x" * 20_000],
    ids=lambda value: str(value)[:10],
)
def test_what_is_no_number_is_refused_by_name(api, logit, value):
    body = json.dumps({"model": logit["id"], "applicant": SAFE | {"income": value}})
    response = api.post("/score", content=body)
    assert response.status_code == 422
    assert response.json()["errors"][0]["field"] == "income"
    assert len(response.text) < 1000


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"[" * 5000, b"\xff", b'{"applicant": 3}'], ids=len
)
def test_a_body_that_is_no_request_is_refused(api, body):
    assert api.post("/score", content=body).status_code == 422


def test_one_broken_row_costs_that_row_only(api, model):
    book = loan_book(1000, seed=3)
    book["income"] = [*book["income"][:500], "12O0", *book["income"][501:]]
    applicants = applicants_of(loan_book(1000, seed=3))
    applicants[500]["income"] = "12O0"
    answers = api.score_all(model, applicants)
    assert [at for at, answer in enumerate(answers) if "error" in answer] == [500]
    assert answers[500]["error"]["errors"][0]["field"] == "income"
    batch = api.send_file("/batches", book, model=model["id"])
    rows = api.results_of(batch)
    assert (sum(batch["decisions"].values()), batch["errors"]) == (999, 1)
    assert [at for at, row in enumerate(rows) if not row["decision"]] == [500]
    assert "12O0" in rows[500]["error"]


def test_a_blank_debt_ratio_is_as_risky_as_the_data_says(api, model):
    hmeq = api.upload(public_file("hmeq/hmeq.csv"))
    fitted = api.fit(hmeq, target="BAD", bad=1, family=model["family"])
    rows = api.read(f"/datasets/{hmeq['id']}/rows", limit=1000)["items"]
    blank = [row for row in rows if row["DEBTINC"] is None]
    answers = [answer for answer in api.score_all(fitted, blank) if "error" not in answer]
    assert len(answers) > 200
    assert np.mean([answer["pd"] for answer in answers]) > 0.5


def test_a_flag_of_0_and_1_also_takes_yes_and_no(api):
    book = loan_book()
    book["guarantor"] = (book["guarantor"] == "yes").astype(int)
    model = api.fit(api.upload(book), family="logit")
    pd = [
        api.score(model, RISKY | {"guarantor": value})["pd"] for value in (1, True, "Yes", 0, "no")
    ]
    assert pd[0] == pd[1] == pd[2] < pd[3] == pd[4]


def test_a_unit_and_a_decimal_comma_mean_what_they_did_in_training(api):
    book = loan_book()
    book["debt"] = [None if d != d else f"{100 * d:.2f} %".replace(".", ",") for d in book["debt"]]
    book["income"] = book["income"].astype(int)
    model = api.fit(api.upload(book), family="logit")
    assert (
        api.score(model, SAFE | {"debt": " 9,17%"})["pd"]
        == api.score(model, SAFE | {"debt": 9.17})["pd"]
    )


def test_the_schema_accepts_what_is_decided_without_a_warning(api, model):
    schema = api.with_role("scorer").read(f"/models/{model['id']}/schema")
    validator = jsonschema.Draft202012Validator(schema)
    validator.check_schema(schema)
    for applicant in (schema["examples"][0], SAFE, SAFE | {"debt": None}):
        assert validator.is_valid(applicant)
        assert api.score(model, applicant)["warnings"] == []
    assert not validator.is_valid(SAFE | {"income": -5})
