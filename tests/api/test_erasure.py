from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.decisions.tables import decisions
from cartera.app.erasure.tables import sweeps
from cartera.app.erasure.work import expire
from cartera.app.tables import metadata
from tests.api.applicants import SAFE
from tests.api.monitored import backdate, database_of, report, score_book, settings_of
from tests.support.books import loan_book
from tests.support.server import unique


def holders(server, marker):
    """The files and the tables that hold the marker. Parquet is unpacked to look."""
    found = []
    for file in filter(lambda path: path.is_file(), server.folder.rglob("*")):
        content = file.read_bytes()
        if file.suffix == ".parquet":
            columns = [each.combine_chunks() for each in pq.read_table(file).columns]
            values = [getattr(each, "dictionary", each).to_pylist() for each in columns]
            content += repr(values).encode()
        found += [file.name] * (marker.encode() in content)
    with database_of(server) as db:
        rows = {name: db.execute(table.select()).all() for name, table in metadata.tables.items()}
    return found + [name for name in rows if marker in repr(list(map(tuple, rows[name])))]


def erase(api, reference):
    return api.ask("DELETE", "/decisions", reference=reference)


def do_the_workers_chore(server):
    """Now, instead of within a minute."""
    backend = Backend.of(settings_of(server))
    expire(backend)
    backend.engine.dispose()


def file_of(rows, prefix):
    return loan_book(rows, seed=3) | {"reference": [f"{prefix}-{row}" for row in range(rows)]}


def test_an_erased_applicant_is_nowhere(server, api, logit):
    marker = unique("QZXJKV") + "W"
    reference, applicant = f"ref-{marker}", SAFE | {"home": marker}
    others = score_book(api, logit, loan_book(200), unique("other"))
    report(api, others, loan_book(200))
    body = {"model": logit["name"], "applicant": applicant, "reference": reference}
    id = api.post("/score", json=body, headers={"Idempotency-Key": marker}).json()["decision_id"]
    api.ask("POST", f"/decisions/{id}/override", {"decision": "approve", "reason": marker})
    for bad in (False, True):
        api.ask("POST", "/outcomes", {"outcomes": [{"decision_id": id, "bad": bad}]})
    file = {name: [value] * 3 for name, value in SAFE.items()}
    file |= {"reference": [reference, "another", reference], "note": [marker, "kept", marker]}
    file["age"] = [30, 40, marker]
    batch = api.send_file("/batches", file, model=logit["name"])
    kept = api.results_of(batch)[1]
    dataset = api.ask("POST", "/datasets/from-decisions", {"model": logit["name"]}, 201)
    refit = api.fit(dataset, family="logit", exclude=["home"])
    assert {"0.parquet", f"{dataset['id']}.parquet", "decisions"} < set(holders(server, marker))

    erased = erase(api, reference)
    assert (erased["decisions"], erased["batches"]) == (2, [batch["id"]])
    assert (erased["datasets"], erased["models"]) == ([dataset["id"]], [refit["id"]])
    assert holders(server, marker) == []

    api.read(f"/decisions/{id}", 404)
    assert api.read("/decisions", reference=reference)["items"] == []
    results = api.results_of(batch)
    assert results[1] == kept
    assert (
        set(results[0].values()) == set(results[2].values()) == {"", "This applicant was erased."}
    )
    assert api.ask("POST", f"/decisions/{kept['decision_id']}/replay")["same"]
    rows = api.read(f"/datasets/{dataset['id']}/rows", limit=1000)["items"]
    assert [set(row.values()) == {None} for row in rows] == [False] * 200 + [True]
    metrics = api.read(f"/models/{refit['id']}/metrics", threshold=0.5)
    assert metrics["train"]["n"] + metrics["test"]["n"] == 200
    assert api.read(f"/models/{logit['id']}/drift")["n"] == 201
    assert api.read(f"/models/{logit['id']}/backtest")["n"] == 200
    (entry,) = api.read("/audit", subject=erased["id"])["items"]
    assert (entry["action"], entry["detail"]) == ("decision.erase", {"decisions": 2})
    assert erase(api, reference)["decisions"] == 0


def test_a_note_that_quotes_an_erased_cell_goes_too(api, logit):
    file = {name: [value] * 2 for name, value in SAFE.items()}
    file |= {
        "income": ["54.321", "60.000"],
        "debt": ["0,1", "0,2"],
        "reference": [unique("a"), "b"],
    }
    batch = api.send_file("/batches", file, model=logit["name"])
    assert "54.321" in str(batch["notes"])
    erase(api, file["reference"][0])
    assert "54.321" not in api.get(f"/batches/{batch['id']}").text


def test_erasures_at_once_do_not_undo_each_other(api, logit):
    file = file_of(50, unique("many"))
    batch = api.send_file("/batches", file, model=logit["name"])
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda reference: erase(api, reference), file["reference"][:6]))
    assert [row["reference"] for row in api.results_of(batch)] == [""] * 6 + file["reference"][6:]


def test_a_decision_without_a_reference_is_erased_by_its_id(api, logit):
    path = f"/decisions/{api.score(logit, SAFE)['decision_id']}"
    assert api.ask("DELETE", path)["decisions"] == 1
    api.read(path, 404)
    api.ask("DELETE", "/decisions", status=422)


def test_an_erasure_that_was_cut_short_is_finished_by_the_worker(server, api, logit):
    prefix = unique("QZXJKV")
    batch = api.send_file("/batches", file_of(5, prefix), model=logit["name"])
    id = int(api.results_of(batch)[2]["decision_id"].removeprefix("dec_"))
    with database_of(server) as db:
        db.execute(decisions.delete().filter_by(id=id))
        db.execute(sweeps.insert().values(id="era_cut", decision_ids=[id], before_id=0))
    do_the_workers_chore(server)
    assert holders(server, f"{prefix}-2") == []
    assert holders(server, f"{prefix}-3") != []


@pytest.mark.parametrize("days", [0, -1, 1.5, "30"])
def test_a_retention_period_is_a_number_of_days(api, days):
    api.ask("PUT", "/retention", {"days": days}, 422)


def test_decisions_are_kept_until_they_pass_the_retention_period(own_server):
    server, api, book = own_server, own_server.api, loan_book(40)
    model = api.fit(api.upload(loan_book()), family="logit", promote=True)
    old = score_book(api, model, book, "QZXJKV")
    batch = api.send_file("/batches", file_of(10, "QZXJKV"), model=model["name"])
    backdate(server, [*old, *api.results_of(batch)], days=32, batch=batch)
    recent = score_book(api, model, book, "recent")
    backdate(server, recent, days=29)
    report(api, old, book)
    report(api, recent, book)
    dataset = api.ask("POST", "/datasets/from-decisions", {"model": model["id"]}, 201)

    do_the_workers_chore(server)
    assert api.read("/retention") == {"days": None}
    assert api.read(f"/models/{model['id']}/drift")["n"] == 90
    api.ask("PUT", "/retention", {"days": 30})
    do_the_workers_chore(server)
    assert holders(server, "QZXJKV") == []
    assert api.read(f"/models/{model['id']}/drift")["n"] == 40
    assert api.read(f"/models/{model['id']}/backtest")["n"] == 40
    incomes = [row["income"] for row in api.read(f"/datasets/{dataset['id']}/rows")["items"]]
    assert incomes == [None] * 40 + np.asarray(book["income"]).tolist()
    do_the_workers_chore(server)
    (entry,) = api.read("/audit", action="decision.expire")["items"]
    assert entry["detail"] == {"decisions": 50}
    with database_of(server) as db:
        assert db.scalar(sa.text("SELECT count(*) FROM outcomes")) == 40
