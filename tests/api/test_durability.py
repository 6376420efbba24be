"""Restarts, kills and outages lose nothing."""

import sqlite3
from contextlib import closing

import psutil
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cartera.app.db import connect
from cartera.app.settings import Settings
from cartera.app.tables import metadata
from cartera.core.catalog import NAMES
from tests.api.applicants import SAFE
from tests.support.books import applicants_of, loan_book
from tests.support.load import Load, logged_pds
from tests.support.postgres import Postgres
from tests.support.server import Server, eventually, unique

#: Long enough to be caught while it runs.
SLOW = {"params": {"method": "class", "cp": 0, "xval": 100, "minsplit": 2}}


def go_live(api):
    return api.fit(api.upload(loan_book()), family="logit", promote=True)


def running(api, fit):
    eventually(lambda: api.read(f"/models/{fit['id']}")["status"] == "running")


def assert_all_logged(api, load):
    answered = {answer["decision_id"]: answer["pd"] for answer in load.answers}
    assert len(answered) == len(load.answers)
    assert answered.items() <= logged_pds(api).items()


def test_the_migrations_make_the_schema_that_the_code_expects(server):
    settings = Settings(
        **{k.removeprefix("CARTERA_").lower(): v or None for k, v in server.settings.items()}
    )
    with connect(settings).connect() as db:
        only_ours = {
            "include_name": lambda name, kind, _: kind != "table" or name in metadata.tables
        }
        assert compare_metadata(MigrationContext.configure(db, opts=only_ours), metadata) == []
        assert set(metadata.tables) <= set(sa.inspect(db).get_table_names())


def test_after_a_restart_every_model_scores_exactly_as_before(own_server):
    api, applicants = own_server.api, applicants_of(loan_book(100, seed=9))
    loans = api.upload(loan_book())
    models = [api.fit(loans, family=family, promote=True) for family in NAMES]

    def answers():
        return [a | {"decision_id": None} for m in models for a in api.score_all(m, applicants)]

    before = answers()
    own_server.stop()
    own_server.start()
    assert answers() == before


def test_every_answered_decision_survives_a_kill_and_no_process_is_left(own_server):
    model = go_live(own_server.api)
    with Load(own_server.url, model["name"]) as load:
        for _ in range(2):
            load.wait_for(300)
            children = own_server.children()
            own_server.kill()
            own_server.start()
    assert load.disconnects
    assert load.refusals == []
    assert_all_logged(own_server.api, load)
    eventually(
        lambda: not any(c.is_running() and c.status() != psutil.STATUS_ZOMBIE for c in children)
    )


def test_promoting_under_load_fails_no_request_and_every_answer_replays(server, api, loans, logit):
    rival = api.fit(loans, name=logit["name"])
    with Load(server.url, logit["name"], threads=4) as load:
        for model in (rival, logit, rival):
            load.wait_for(40)
            api.ask("POST", f"/models/{model['id']}/promote")
        load.wait_for(40)
    assert load.refusals == load.disconnects == []
    assert {answer["model"]["version"] for answer in load.answers} == {1, 2}
    for answer in load.answers:
        assert (
            api.ask("POST", f"/decisions/{answer['decision_id']}/replay").items() >= answer.items()
        )


def test_a_fit_whose_worker_is_killed_finishes_by_itself(own_server):
    api = own_server.api
    fit = api.fit(api.upload(loan_book(40_000)), wait=0, status=202, **SLOW)
    running(api, fit)
    for child in own_server.children():
        child.kill()
    done = api.read(f"/models/{fit['id']}", wait=300)
    assert (done["status"], done["version"]) == ("ready", 1)
    assert "starts again" in own_server.log.read_text()


def test_a_cancelled_fit_makes_no_version(api):
    name, loans = unique("model"), api.upload(loan_book(40_000))
    fit = api.fit(loans, name=name, wait=0, status=202, **SLOW)
    running(api, fit)
    api.read(f"/models/{fit['id']}/cptable", status=409)
    assert api.ask("POST", f"/models/{fit['id']}/cancel")["status"] == "cancelled"
    after = api.fit(loans, name=name, family="logit")
    api.ask("POST", f"/models/{after['id']}/cancel", status=409)
    assert after["version"] == 1
    assert api.read(f"/models/{fit['id']}")["status"] == "cancelled"


def test_another_process_sees_a_promotion_and_a_revoked_key(server, api, loans, logit, tmp_path):
    with Server(tmp_path, options=["--no-jobs"], **server.settings) as other:
        scorer = other.api.with_role("scorer")
        assert scorer.score(logit["name"], SAFE)["model"]["version"] == 1
        api.fit(loans, name=logit["name"], family="logit", promote=True)
        eventually(lambda: scorer.score(logit["name"], SAFE)["model"]["version"] == 2)
        api.ask("DELETE", f"/keys/{scorer.key_id}", status=204)
        eventually(lambda: scorer.get("/decisions").status_code == 401)


def test_while_postgres_is_away_the_answer_is_503_and_then_all_recovers(tmp_path):
    with Postgres() as postgres, Server(tmp_path, postgres.new_database()) as server:
        model = go_live(server.api)
        with Load(server.url, model["name"], threads=4) as load:
            load.wait_for(100)
            postgres.stop()
            eventually(lambda: len(load.refusals) > 10)
            server.api.read("/ready", status=503)
            postgres.start()
            load.wait_for(100)
        assert {(r.status_code, r.headers["Retry-After"]) for r in load.refusals} == {(503, "1")}
        assert_all_logged(server.api, load)
        assert go_live(server.api)["live"] is True


def test_while_sqlite_is_locked_the_answer_is_503_not_a_decision(tmp_path):
    with Server(tmp_path) as server:
        model = go_live(server.api)
        with closing(sqlite3.connect(tmp_path / "data" / "cartera.db")) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            server.api.score(model, SAFE, status=503)
        answer = server.api.score(model, SAFE)
        assert list(logged_pds(server.api)) == [answer["decision_id"]]
