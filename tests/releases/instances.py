"""A small instance with something of every kind in it, and the commands that move it."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import numpy as np

from cartera.core.catalog import NAMES
from tests.client.commands import CARTERA, run
from tests.support.books import applicants_of, loan_book

STORED = Path(__file__).parent / "stored"
THIS_RELEASE = STORED / f"{version('cartera')}.zip"

POLICY = {
    "approve_below": 0.15,
    "decline_above": 0.4,
    "scale": {"points": 500, "odds": 20, "pdo": 40},
    "rules": [{"feature": "age", "op": "<", "value": 21, "reason": "Menor de 21 años."}],
    "reason_texts": {"debt": "Too much debt."},
}
USUAL = {"income": 21000, "debt": 0.3, "age": 40, "home": "own", "guarantor": "no"}
AWKWARD = [
    USUAL | {"age": 19},
    USUAL | {"home": "boat"},
    USUAL | {"debt": None, "income": None},
    USUAL | {"income": 1e12, "guarantor": " YES "},
]


def fill(api):
    """Use most of the API once. Returns a scorer's key that is valid, and one that is revoked."""
    loans = api.upload(loan_book(600))
    fit = {family: api.fit(loans, name=family, family=family, promote=True) for family in NAMES}
    revised = [
        api.ask("POST", f"/models/{fit['cart']['id']}/prune", {"nsplit": 1}, 201),
        api.ask("POST", f"/models/{fit['logit']['id']}/recalibrate", {"bad_rate": 0.1}, 201),
    ]
    applicants = [*applicants_of(loan_book(12, seed=1)), *AWKWARD]
    for model in [*fit.values(), *revised]:
        api.score_all(model, applicants)
    for name in ("logit", "scorecard"):
        api.ask("PUT", f"/policies/{name}", POLICY)
        api.score_all(fit[name], applicants)
        file = loan_book(12, seed=2) | {"reference": [f"{name}-{n}" for n in range(12)]}
        api.send_file("/batches", file, model=name)
    api.ask("PUT", "/challengers/logit", {"model_id": revised[1]["id"]})

    with api.with_role("scorer") as scorer, api.with_role("scorer") as revoked:
        made = scorer.score("logit", USUAL, reference="Peña-1")
        assert api.delete(f"/keys/{revoked.key_id}").is_success
    override = {"decision": "decline", "reason": "The payslip is not genuine."}
    api.ask("POST", f"/decisions/{made['decision_id']}/override", override)
    for bad in (False, True):
        outcomes = [{"reference": each, "bad": bad} for each in ("Peña-1", "logit-0", "logit-1")]
        api.ask("POST", "/outcomes", {"outcomes": outcomes})
    api.ask("DELETE", "/decisions", reference="logit-5")
    return [each.headers["Authorization"].removeprefix("Bearer ") for each in (scorer, revoked)]


def command(name, file, server, code=0):
    """`cartera backup` or `cartera restore`, with the settings of a server that may be off."""
    return run(*CARTERA, name, file, code=code, **server.settings)


def every(api, path, **query):
    """All the pages of a list."""
    page = api.read(path, **query)
    rest = every(api, path, **query | {"cursor": page["next"]}) if page["next"] else []
    return page["items"] + rest


def replayed(api, decision):
    return api.ask("POST", f"/decisions/{decision['decision_id']}/replay")


def maths_digest():
    """Equal on two machines only if they round these functions alike, which is not a given."""
    x = np.arange(1, 200_001) / 2**15
    values = np.concatenate([np.exp(x), np.exp(-x), np.log(x), np.tanh(x)])
    return hashlib.sha256(values.tobytes()).hexdigest()
