"""What each release stored still opens, on either database, and decides as it did."""

import json
from collections import Counter

import pytest

from tests.releases.instances import (
    STORED,
    THIS_RELEASE,
    USUAL,
    command,
    every,
    maths_digest,
    replayed,
)
from tests.support.server import Api, Server

NUMBERS = ("pd", "points", "field_points")


@pytest.fixture(scope="module", params=sorted(STORED.glob("*.zip")), ids=lambda file: file.stem)
def stored(request):
    return request.param


@pytest.fixture(scope="module")
def facts(stored):
    return json.loads(stored.with_suffix(".json").read_text())


@pytest.fixture(scope="module")
def api(new_database, stored, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("stored"), new_database(), ["--no-jobs"])
    command("restore", stored, server)
    with server:
        yield server.api


def test_this_release_has_a_small_stored_instance():
    assert THIS_RELEASE.stat().st_size < 300_000


def test_every_decision_replays(api, facts):
    """To the last bit, unless this processor or NumPy rounds exp, log or tanh another way."""
    rounds_alike = maths_digest() == facts["maths"]
    decisions = every(api, "/decisions")
    assert Counter(each["model"]["id"] for each in decisions) == facts["decisions"]
    for decision in decisions:
        again = replayed(api, decision)
        assert again.pop("same")
        for field, value in again.items():
            is_exact = rounds_alike or field not in NUMBERS or value is None
            assert value == (
                decision[field] if is_exact else pytest.approx(decision[field], rel=1e-12, abs=0)
            )


def test_every_version_still_measures_as_it_did(api, facts):
    for id in facts["decisions"]:
        then, now = api.read(f"/models/{id}")["test"], api.read(f"/models/{id}/metrics")["test"]
        assert (now["n"], now["auc"]) == (then["rows"], pytest.approx(then["auc"]))
        assert api.get(f"/models/{id}/roc").is_success


def test_what_happened_after_the_decisions_is_there(api):
    (overridden,) = every(api, "/decisions", overridden=True)
    assert (overridden["reference"], overridden["final_decision"]) == ("Peña-1", "decline")
    assert overridden["outcome"]["bad"] is True
    assert every(api, "/decisions", reference="logit-5") == []
    (filed,) = every(api, "/decisions", reference="logit-0")
    rows = api.results_of({"id": filed["batch_id"]})
    assert (len(rows), float(rows[0]["pd"]), rows[5]["income"]) == (12, filed["pd"], "")


def test_keys_and_policies_still_hold(api, facts):
    with Api(api.base_url, facts["revoked_key"]) as revoked:
        revoked.score("logit", USUAL, 401)
    with Api(api.base_url, facts["key"]) as scorer:
        answer = scorer.score("logit", USUAL | {"age": 20})
    # The other tests count the log.
    api.ask("DELETE", f"/decisions/{answer['decision_id']}")
    assert (answer["decision"], answer["reasons"][0]["text"]) == ("decline", "Menor de 21 años.")
