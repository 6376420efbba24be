import math

import numpy as np
import pytest

from tests.api.applicants import RISKY, SAFE
from tests.support.books import applicants_of, loan_book

UNDER_AGE = {"feature": "age", "op": "<", "value": 25, "reason": "Under 25."}


def put(api, model, status=200, **policy):
    return api.ask("PUT", f"/policies/{model['name']}", policy, status)


def test_without_a_policy_the_models_cutoff_decides(api, logit):
    answers = api.score_all(logit, applicants_of(loan_book(200, seed=1)))
    for answer in answers:
        assert answer["decision"] == ("decline" if answer["pd"] > logit["cutoff"] else "approve")
    assert answers[0]["policy_version"] is None


def test_a_band_refers_and_the_scale_and_grades_are_the_policys(api, logit):
    grades = [{"grade": "prime", "max_pd": 0.1}, {"grade": "sub", "max_pd": 1}]
    scale = {"points": 500, "odds": 1, "pdo": 40}
    assert (
        put(api, logit, approve_below=0.1, decline_above=0.4, grades=grades, scale=scale)["version"]
        == 1
    )
    answers = api.score_all(logit, applicants_of(loan_book(200, seed=1)))
    assert {answer["decision"] for answer in answers} == {"approve", "refer", "decline"}
    for answer in answers:
        pd = answer["pd"]
        assert answer["decision"] == ("approve" if pd < 0.1 else "decline" if pd > 0.4 else "refer")
        assert answer["grade"] == ("prime" if pd <= 0.1 else "sub")
        assert answer["points"] == pytest.approx(500 + 40 * math.log2((1 - pd) / pd))
        assert bool(answer["reasons"]) == (answer["decision"] != "approve")


def test_a_cards_fields_add_up_on_another_scale_too(api, loans):
    card = api.fit(loans, family="scorecard", promote=True)
    put(api, card, scale={"points": 500, "odds": 1, "pdo": 40})
    answer = api.score(card, RISKY)
    assert sum(answer["field_points"].values()) == pytest.approx(answer["points"])
    assert answer["points"] == pytest.approx(
        500 + 40 * math.log2((1 - answer["pd"]) / answer["pd"])
    )


def test_a_rule_that_fires_decides_and_comes_first(api, logit):
    boats = {"feature": "HOME", "op": "in", "value": ["Boat"], "reason": "Lives afloat."}
    low = {"feature": "income", "op": "<=", "value": 9000, "action": "refer", "reason": "Low."}
    policy = put(api, logit, rules=[low, UNDER_AGE, boats], reason_texts={"debt": "Too much debt."})
    assert [warning["feature"] for warning in policy["warnings"]] == ["home"]
    assert api.score(logit, SAFE)["decision"] == "approve"
    for change, decision, text in (
        ({"age": 24}, "decline", "Under 25."),
        ({"home": "boat"}, "decline", "Lives afloat."),
        ({"income": 9000}, "refer", "Low."),
    ):
        answer = api.score(logit, SAFE | change)
        assert (answer["decision"], answer["reasons"][0]["text"]) == (decision, text)
    reasons = api.score(logit, RISKY)["reasons"]
    assert [reason["text"] for reason in reasons[:3]] == ["Under 25.", "Low.", "Too much debt."]
    assert len({reason["feature"] for reason in reasons}) == 4


def test_a_rule_on_a_field_outside_the_model_is_never_skipped_in_silence(api, loans):
    model = api.fit(loans, family="logit", protected=["age"], promote=True)
    assert "protected" in put(api, model, 422, rules=[UNDER_AGE | {"op": "=="}])["detail"]
    assert put(api, model, rules=[UNDER_AGE])["warnings"][0]["code"] == "sensitive_feature"
    assert api.score(model, SAFE | {"age": 19})["decision"] == "decline"
    answer = api.score(model, SAFE | {"age": None})
    assert (answer["decision"], answer["warnings"][0]["code"]) == ("refer", "unexpected_blank")


def test_a_policy_may_ignore_unknown_keys(api, logit):
    put(api, logit, extra_fields="ignore")
    assert api.score(logit, SAFE | {"channel": "web"})["pd"] == api.score(logit, SAFE)["pd"]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"approve_below": 0.5, "decline_above": 0.1}, "approve_below"),
        ({"grades": [{"grade": "A", "max_pd": 0.5}]}, "end at 1"),
        ({"rules": [UNDER_AGE | {"feature": "agee"}]}, 'Did you mean "age"?'),
        ({"rules": [UNDER_AGE | {"feature": "home"}]}, "cannot compare"),
        ({"rules": [UNDER_AGE | {"value": "young"}]}, "cannot compare"),
        ({"rules": [UNDER_AGE | {"op": "__import__"}]}, "op"),
        ({"rules": [UNDER_AGE | {"feature": "status"}]}, "is the outcome"),
        ({"rules": [UNDER_AGE | {"op": "in", "value": []}]}, "rules.0.value: List should have"),
        ({"reason_texts": {"incme": "Low."}}, 'Did you mean "income"?'),
    ],
)
def test_a_policy_that_cannot_work_is_refused(api, live_model_of, policy, cause):
    model = live_model_of("logit")
    assert cause in put(api, model, 422, **policy)["detail"]
    assert api.read(f"/policies/{model['name']}")["version"] is None


def test_a_version_that_cannot_apply_the_policy_cannot_go_live(api, logit):
    put(api, logit, rules=[UNDER_AGE])
    ageless = {key: values for key, values in loan_book().items() if key != "age"}
    model = api.fit(api.upload(ageless), name=logit["name"], family="logit")
    assert '"age"' in api.ask("POST", f"/models/{model['id']}/promote", status=409)["detail"]
    assert api.score(logit["name"], SAFE)["model"]["id"] == logit["id"]


def test_a_decision_replays_under_the_policy_of_its_time(api, logit):
    put(api, logit, decline_above=0.99)
    then = api.score(logit, RISKY)
    put(api, logit, decline_above=0.01)
    assert (then["decision"], api.score(logit, RISKY)["decision"]) == ("approve", "decline")
    replayed = api.ask("POST", f"/decisions/{then['decision_id']}/replay")
    assert (replayed["same"], replayed["decision"], replayed["policy_version"]) == (
        True,
        "approve",
        1,
    )
    versions = api.read(f"/policies/{logit['name']}/versions")["items"]
    assert [policy["decline_above"] for policy in versions] == [0.01, 0.99]


def test_what_if_on_the_test_rows_agrees_with_the_confusion_table(api, logit):
    tried = api.ask(
        "POST", f"/policies/{logit['name']}/what-if", {"policy": {"decline_above": 0.5}}
    )
    for side, threshold in (("current", logit["cutoff"]), ("draft", 0.5)):
        cells = api.read(f"/models/{logit['id']}/metrics", threshold=threshold)["test"]["confusion"]
        assert tried[side]["approve"] == cells["tn"] + cells["fn"]
        assert tried[side]["bad_rate"] == pytest.approx(cells["fn"] / (cells["tn"] + cells["fn"]))
    (swap,) = tried["swaps"]
    assert (swap["from"], swap["to"]) == ("decline", "approve")
    assert (
        swap["n"]
        == len(tried["changed"])
        == tried["draft"]["approve"] - tried["current"]["approve"]
    )


def test_what_if_on_logged_decisions_names_who_changes_side(api, logit):
    book = loan_book(100, seed=2)
    answers = api.score_all(logit, applicants_of(book))
    api.send_file("/batches", book, model=logit["name"])
    request = {"policy": {"rules": [UNDER_AGE]}, "on": "decisions"}
    tried = api.ask("POST", f"/policies/{logit['name']}/what-if", request)
    young = [a for a, age in zip(answers, book["age"], strict=True) if age < 25]
    turned = {answer["decision_id"] for answer in young if answer["decision"] == "approve"}
    assert turned
    assert turned < {each["decision_id"] for each in tried["changed"]}
    assert (tried["n"], tried["n_changed"]) == (200, 2 * len(turned))
    assert tried["rules"] == [{"reason": "Under 25.", "fired": 2 * np.sum(book["age"] < 25)}]
