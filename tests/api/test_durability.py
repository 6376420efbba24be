"""Restarts, kills and outages lose nothing."""

import sqlite3
from contextlib import closing

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cartera.app.db import connect
from cartera.app.tables import metadata
from cartera.core.catalog import NAMES
from tests.api.applicants import SAFE
from tests.operations.scenes import SLOW, go_live, have_ended, is_ready, running, settings_of
from tests.support.books import applicants_of, loan_book
from tests.support.load import Load, logged_pds
from tests.support.postgres import Postgres
from tests.support.server import Server, eventually, unique


def test_the_migrations_make_the_schema_that_the_code_expects(server):
    with connect(settings_of(server)).connect() as db:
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
    load.assert_all_logged(own_server.api)
    eventually(lambda: have_ended(children))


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


def test_while_postgres_is_away_or_frozen_the_answer_is_503_and_then_all_recovers(tmp_path):
    with Postgres() as postgres, Server(tmp_path, postgres.new_database()) as server:
        api, model = server.api, go_live(server.api)
        with Load(server.url, model["name"], threads=4) as load:
            load.wait_for(100)
            postgres.stop()
            eventually(lambda: len(load.refusals) > 10)
            api.read("/ready", status=503)
            assert "cartera_decisions_total" in api.read("/metrics")
            postgres.start()
            load.wait_for(100)
            eventually(lambda: is_ready(api))
            with postgres.frozen():
                refused = len(load.refusals)
                eventually(lambda: len(load.refusals) > refused + 10)
                eventually(lambda: "does not answer" in api.read("/ready", status=503)["detail"])
                api.read("/models", status=503)
                api.read("/health")
            load.wait_for(100)
        assert {(r.status_code, r.headers["Retry-After"]) for r in load.refusals} == {(503, "1")}
        eventually(lambda: is_ready(api))
        load.assert_all_logged(api)
        assert go_live(api)["live"] is True


def test_while_sqlite_is_locked_the_answer_is_503_not_a_decision(tmp_path):
    with Server(tmp_path) as server:
        model = go_live(server.api)
        with closing(sqlite3.connect(tmp_path / "data" / "cartera.db")) as intruder:
            intruder.execute("BEGIN IMMEDIATE")
            server.api.score(model, SAFE, status=503)
            server.api.read("/ready", status=503)
        answer = server.api.score(model, SAFE)
        assert list(logged_pds(server.api)) == [answer["decision_id"]]
