"""A model's year, from going live to being replaced, and back."""

import numpy as np

from tests.api.applicants import SAFE
from tests.api.monitored import backdate, features_of, report, score_book
from tests.support.books import loan_book


def after_inflation(rows, seed):
    """Incomes have doubled and buy no more, so the old model is far too hopeful."""
    book = loan_book(rows, seed)
    return book | {"income": book["income"] * 2}


def test_a_year_in_the_life_of_a_model(server, api, loans):
    first = api.fit(loans, family="logit", promote=True)
    name, reports = first["name"], f"/models/{first['id']}"

    def lend(book, days_ago):
        answers = score_book(api, first, book, f"{name}-{days_ago}")
        backdate(server, answers, days_ago)
        return [a if a["decision"] == "approve" else None for a in answers], book

    quarters = [lend(loan_book(1000, seed=1), 360)]
    assert api.read(f"{reports}/drift")["status"] == "stable"
    quarters += [lend(after_inflation(1500, seed), days) for seed, days in ((2, 270), (3, 180))]

    drift = api.read(f"{reports}/drift")
    assert [month["status"] for month in drift["months"]] == ["stable", "shifted", "shifted"]
    shifted = [name for name, each in features_of(drift).items() if each["status"] == "shifted"]
    assert shifted == ["income"]

    granted = sum(report(api, *quarter)["recorded"] for quarter in quarters)
    backtest = api.read(f"{reports}/backtest")
    assert (backtest["decisions"], backtest["approved"], backtest["n"]) == (4000, granted, granted)
    assert [each["jeffreys_p"] < 0.001 for each in backtest["vintages"]] == [False, True, True]

    since = f"{drift['months'][1]['month']}-01"
    dataset = api.ask("POST", "/datasets/from-decisions", {"model": name, "since": since}, 201)
    second = api.fit(dataset, family="logit", name=name)
    assert second["features"] == first["features"]
    api.ask("PUT", f"/policies/{name}", {"decline_above": 0.2})
    api.ask("PUT", f"/challengers/{name}", {"model_id": second["id"]})

    book = after_inflation(2000, seed=4)
    answers = score_book(api, first, book, f"{name}-now")
    assert {answer["model"]["id"] for answer in answers} == {first["id"]}
    report(api, [a if a["decision"] == "approve" else None for a in answers], book)
    shadow = api.read(f"/challengers/{name}")
    assert (shadow["n"], shadow["fitted_on"]) == (2000, 0)
    assert shadow["challenger"]["brier"] < shadow["live"]["brier"]
    refused = next(s for s in shadow["swaps"] if (s["from"], s["to"]) == ("approve", "decline"))
    assert refused["bad_rate"] > np.mean(book["status"] == "bad") > backtest["bad_rate"]
    assert api.read(f"/challengers/{name}", since=since)["fitted_on"] == dataset["rows"]

    api.ask("POST", f"/models/{second['id']}/promote")
    assert api.score(name, SAFE)["model"]["id"] == second["id"]
    api.ask("POST", f"/models/{first['id']}/promote")
    assert api.score(name, SAFE)["model"]["id"] == first["id"]
    assert api.read(f"/models/{second['id']}/drift")["n"] == 1
