import io
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq

from tests.api.applicants import RISKY, SAFE
from tests.support.books import loan_book
from tests.support.server import unique


def test_the_log_holds_what_was_asked_and_answered(api, logit):
    reference = unique("APP")
    answer = api.score(logit, RISKY, reference=reference)
    logged = api.read(f"/decisions/{answer['decision_id']}")
    assert logged.items() >= answer.items()
    assert (logged["applicant"], logged["reference"], logged["trial"]) == (RISKY, reference, False)
    assert api.read("/decisions", reference=reference)["items"] == [logged]


def test_the_log_is_filtered_and_paged(api, logit):
    ids = [api.score(logit, applicant)["decision_id"] for applicant in (SAFE, RISKY, SAFE, SAFE)]

    def found(**filters):
        page = api.read("/decisions", model=logit["name"], **filters)
        return [each["decision_id"] for each in page["items"]], page["next"]

    first, cursor = found(limit=3)
    assert first + found(cursor=cursor)[0] == ids[::-1]
    assert found(decision="decline") == ([ids[1]], None)
    third = api.read(f"/decisions/{ids[2]}")["created_at"]
    assert found(since=third)[0] == ids[:1:-1]
    assert found(until=third)[0] == ids[1::-1]


def test_a_misspelled_filter_is_refused_instead_of_matching_everyone(api):
    assert 'Did you mean "reference"?' in api.read("/decisions", referenc="A", status=422)["detail"]


def test_an_override_is_recorded_beside_the_models_decision(api, logit):
    path = f"/decisions/{api.score(logit, RISKY)['decision_id']}"
    api.ask("POST", f"{path}/override", {"decision": "approve", "reason": " "}, 422)
    api.ask("POST", f"{path}/override", {"decision": "approve", "reason": "Known client."})
    logged = api.read(path)
    assert (logged["decision"], logged["final_decision"]) == ("decline", "approve")
    assert [each["reason"] for each in logged["overrides"]] == ["Known client."]
    assert api.read("/decisions", model=logit["id"], overridden=True)["items"] == [logged]


def test_a_scorer_reads_no_one_elses_decisions(api, logit):
    one, other = api.with_role("scorer"), api.with_role("scorer")
    path = f"/decisions/{one.score(logit, SAFE)['decision_id']}"
    batch = one.send_file("/batches", loan_book(5), model=logit["name"])
    assert len(one.read("/decisions")["items"]) == 6
    assert other.read("/decisions")["items"] == []
    for secret in (path, f"/batches/{batch['id']}", f"/batches/{batch['id']}/results"):
        one.read(secret)
        other.read(secret, status=404)
    other.ask("POST", f"{path}/replay", status=404)


def test_an_idempotency_key_gives_one_decision_however_often_it_is_sent(api, model):
    reference = unique("APP")
    body = {"model": model["name"], "applicant": RISKY, "reference": reference}

    def send(body, client=api):
        return client.post("/score", json=body, headers={"Idempotency-Key": reference})

    with ThreadPoolExecutor(8) as pool:
        answers = [*pool.map(send, [body] * 8), send(dict(reversed(body.items())))]
    assert {(answer.status_code, answer.text) for answer in answers} == {(200, answers[0].text)}
    assert send(body | {"applicant": SAFE}).status_code == 422
    assert len(api.read("/decisions", reference=reference)["items"]) == 1
    assert send(body, api.with_role("scorer")).text != answers[0].text


def test_a_retry_gets_its_first_answer_after_another_version_goes_live(api, logit):
    request = {
        "json": {"model": logit["name"], "applicant": SAFE},
        "headers": {"Idempotency-Key": unique("k")},
    }
    first = api.post("/score", **request)
    ageless = {key: values for key, values in loan_book().items() if key != "age"}
    api.fit(api.upload(ageless), name=logit["name"], family="logit", promote=True)
    assert api.post("/score", **request).json() == first.json()


def test_a_retried_batch_gets_its_first_answers(api, loans, logit):
    body = {"model": logit["name"], "applicants": [{}, SAFE, RISKY]}
    headers = {"Idempotency-Key": unique("k")}
    first = api.post("/score/batch", json=body, headers=headers)
    api.fit(loans, name=logit["name"], promote=True)
    assert api.post("/score/batch", json=body, headers=headers).text == first.text
    longer = body | {"applicants": [SAFE] * 5}
    assert api.post("/score/batch", json=longer, headers=headers).status_code == 422
    assert len(api.read("/decisions", model=logit["name"])["items"]) == 2


def test_which_model_is_meant_is_never_guessed(own_server):
    api, request = own_server.api, {"applicant": SAFE}
    loans = api.upload(loan_book())
    api.fit(loans, name="cards", family="logit")
    api.ask("POST", "/score", request, 409)
    api.score("cards", SAFE, status=409)
    assert 'Did you mean "cards"?' in api.score("card", SAFE, status=404)["detail"]
    api.fit(loans, name="cards", family="logit", promote=True)
    assert api.ask("POST", "/score", request)["model"]["version"] == 2
    api.fit(loans, name="cars", family="logit", promote=True)
    assert '"cards", "cars"' in api.ask("POST", "/score", request, 422)["detail"]


def test_a_files_results_keep_its_own_columns_as_text(api, logit):
    reference = unique("APP")
    content = (
        "Reference;note;INCOME;debt;age;home;guarantor\n"
        f"{reference};=1+1;9.000,00;0,7;22;Rent;no\n"
        "002;<b>;60.000,00;0,1;60;own;yes;one too many\n"
        "003;-5;;;;;\n"
    )
    batch = api.send_file("/batches", content.encode(), model=logit["name"])
    decided, overlong, empty = api.results_of(batch)
    assert (decided["note"], decided["INCOME"], empty["note"]) == ("'=1+1", "9.000,00", "-5")
    assert float(decided["pd"]) == api.score(logit, RISKY)["pd"]
    assert overlong["error"]
    assert "no value" in empty["error"]
    (logged,) = api.read("/decisions", reference=reference)["items"]
    assert (logged["decision_id"], logged["applicant"]["INCOME"]) == (decided["decision_id"], 9000)
    assert api.ask("POST", f"/decisions/{logged['decision_id']}/replay")["same"] is True
    parquet = api.get(f"/batches/{batch['id']}/results", params={"format": "parquet"}).content
    assert pq.read_table(io.BytesIO(parquet))["note"][0].as_py() == "=1+1"


def test_a_file_with_a_misspelled_column_is_refused_whole(server, api, logit):
    book = loan_book(20)
    book["dept"] = book.pop("debt")
    problem = api.send_file("/batches", book, 422, model=logit["name"])
    assert problem["detail"].startswith('The file has no column "debt", but has "dept".')
    assert api.read("/decisions", model=logit["id"])["items"] == []


def test_a_file_of_several_slices_keeps_its_order(api, logit):
    book = loan_book(70_000, seed=4) | {
        "reference": [f"{logit['name']}/{n}" for n in range(70_000)]
    }
    rows = api.results_of(api.send_file("/batches", book, model=logit["name"]))
    assert [row["reference"] for row in rows] == book["reference"]
    (logged,) = api.read("/decisions", reference=book["reference"][-1])["items"]
    assert logged["applicant"]["income"] == book["income"][-1]
    assert (logged["decision_id"], logged["pd"]) == (rows[-1]["decision_id"], float(rows[-1]["pd"]))


def test_too_many_applicants_in_one_request_are_refused(api, logit):
    body = {"model": logit["id"], "applicants": [{}] * 10_001}
    assert "10,000" in api.ask("POST", "/score/batch", body, 413)["detail"]
