from collections.abc import Sequence
from functools import lru_cache
from typing import cast

import numpy as np

from cartera.app.backend import Backend
from cartera.app.datasets.storage import store_table
from cartera.app.db import Row
from cartera.app.erasure.turns import own_turn
from cartera.app.keys.callers import Caller
from cartera.app.monitoring import challengers, refitting
from cartera.app.monitoring.log import (
    Outcomes,
    Scope,
    as_scored_by,
    by_month,
    joined,
    read_log,
    versions_of,
)
from cartera.app.monitoring.schemas import LogDatasetRequest
from cartera.app.monitoring.tables import log_datasets
from cartera.app.monitoring.vintages import read_overrides, read_vintages
from cartera.app.policies.service import governed_model
from cartera.app.registry.service import find_name, find_version, stored_metrics
from cartera.app.registry.studies import load_study, load_tables
from cartera.app.scoring.live import load_served
from cartera.core.arrays import Ints, Json
from cartera.core.binning import Bins
from cartera.core.coding import code_rows
from cartera.core.errors import Conflict, NotFound, listed
from cartera.core.monitoring import backtest as backtesting
from cartera.core.monitoring import drift as drifting
from cartera.core.monitoring import fairness as fair
from cartera.core.monitoring.queries import BacktestQuery, DriftQuery, FairnessQuery, Period
from cartera.core.monitoring.shadow import Side, shadow
from cartera.core.rendering.formats import render
from cartera.core.scoring import APPROVE, Scorer
from cartera.core.tables.table import Table
from cartera.core.views import Format, View

_NO_GROUPS = 'This version has no protected column. Fit with "protected", or name a "feature".'


def report(backend: Backend, name: str, subject: str, asked: Json, format: Format) -> bytes:
    return render(REPORTS[name](backend, subject, asked), format)


def drift(backend: Backend, id: str, asked: Json) -> View:
    query, trained = DriftQuery.parse(asked), _scorer(backend, id).trained
    tally, wanted = drifting.Tally(_baseline(backend, id)), {f.name for f in trained.features}
    for logged in read_log(backend, Scope.of([id], query), trained.columns, wanted):
        x = logged.asked.coded(trained.features)
        for month, rows in by_month(logged.ids):
            tally.add(month, logged.pd[rows], x[rows])
    return drifting.drift(tally, query.table)


def backtest(backend: Backend, id: str, asked: Json) -> View:
    query = BacktestQuery.parse(asked)
    scope = Scope.of([id], query)
    vintages, grades = read_vintages(backend, scope)
    overrides, development = read_overrides(backend, scope), _development(backend, id)
    return backtesting.backtest(vintages, grades, overrides, development, query.table)


def fairness(backend: Backend, id: str, asked: Json) -> View:
    query, scorer = FairnessQuery.parse(asked), _scorer(backend, id)
    train, test = load_tables(backend, id)
    names = [query.feature] if query.feature else scorer.trained.recipe.protected
    groups = [fair.groups_of(train.column(name, "feature"), query.cuts) for name in names]
    notes = [] if groups else [_NO_GROUPS]
    on: str = query.on
    if query.on == "decisions":
        judged, members = _on_decisions(backend, Scope.of([id], query), scorer, groups)
        notes.append(backtesting.ONLY_APPROVED)
    else:
        on, judged, members = _on_held_out(backend, id, test, scorer, groups)
    return fair.fairness(on, judged, list(zip(groups, members, strict=True)), notes)


def challenger(backend: Backend, name: str, asked: Json) -> View:
    """The challenger decides now on what was logged, so it cannot have touched an answer."""
    standing = challengers.find_challenger(backend, name)
    period = Period.parse({"since": standing.since} | asked)
    others = [id for id in versions_of(backend, name) if id != standing.model_id]
    scope, scorer = (
        Scope.of(others, period),
        challengers.scorer_of(backend, name, standing.model_id),
    )
    slices, refused = [], 0
    carried = np.zeros(len(scorer.contract.fields), dtype=bool)
    for logged, taken, x in as_scored_by(backend, scope, scorer):
        refused += int((~taken).sum())
        if len(x):
            carried |= ~np.isnan(x).all(axis=0)
            made = scorer.decide(x)
            live = [logged.ids[taken], logged.pd[taken], logged.verdict[taken]]
            slices.append([*live, made.pd, made.verdict.astype(np.int8)])
    ids, *sides = joined(slices, 5)
    dataset_id = find_version(backend, standing.model_id).dataset_id
    from_log = dataset_id in refitting.made_from_log(backend)
    fitted_on = np.isin(ids, refitting.decisions_in(backend, dataset_id) if from_log else ids[:0])
    about = {"name": name, "model_id": standing.model_id, "since": period.since, "refused": refused}
    lacking = [
        scorer.contract.fields[at].name for at in scorer.trained.model.used if not carried[at]
    ]
    if len(ids) and lacking:
        raise Conflict(
            f"No logged applicant carried {listed(lacking)}, which the challenger uses. "
            "Send those fields to /score too, and then compare."
        )
    y = Outcomes(backend, scope).of(ids)
    return shadow(Side(*sides[:2]), Side(*sides[2:]), y, fitted_on, about)


REPORTS = {each.__name__: each for each in (drift, backtest, fairness, challenger)}


def dataset(backend: Backend, request: LogDatasetRequest, by: Caller) -> Json:
    version, model_ids = _meant_by(backend, request.model)
    name = request.name or f"decisions of {version.name}"
    # An erasure that comes meanwhile waits, and then finds this dataset.
    with own_turn(backend):
        table = refitting.logged_table(backend, Scope.of(model_ids, request), version)
        row = store_table(backend, table, name, lambda: refitting.digest(table), by)
        with backend.engine.begin() as db:
            db.execute(log_datasets.insert().values(dataset_id=row["id"]))
    return row


@lru_cache(maxsize=16)
def _baseline(backend: Backend, id: str) -> drifting.Baseline:
    return drifting.Baseline.of(load_study(backend, id))


def _scorer(backend: Backend, id: str) -> Scorer:
    return load_served(backend, id, find_version(backend, id).policy_version, trial=True).scorer


def _development(backend: Backend, id: str) -> Json | None:
    metrics = cast(Json | None, stored_metrics(backend, id))
    if metrics is None:
        return None
    on = "test" if metrics["test"] else "train"
    return {"on": on} | {key: metrics[on].get(key) for key in ("n", "auc", "ks")}


def _on_decisions(
    backend: Backend, scope: Scope, scorer: Scorer, groups: Sequence[Bins]
) -> tuple[fair.Judged, list[Ints]]:
    features = [each.feature for each in groups]
    slices = []
    for logged in read_log(backend, scope, scorer.trained.columns, {f.name for f in features}):
        members = map(fair.members, groups, logged.asked.coded(features).T)
        slices.append([logged.ids, logged.pd, logged.verdict, *members])
    ids, pd, verdict, *found = joined(slices, 3 + len(groups))
    y = Outcomes(backend, scope).of(ids)
    return fair.Judged(pd, verdict == APPROVE, y, np.ones(len(ids))), found


def _on_held_out(
    backend: Backend, id: str, table: Table, scorer: Scorer, groups: Sequence[Bins]
) -> tuple[str, fair.Judged, list[Ints]]:
    """On the test rows, or on the training rows of a version that has none."""
    split = load_study(backend, id).split
    sample = split.test or split.train
    fields, width = (
        (*scorer.contract.fields, *(g.feature for g in groups)),
        len(scorer.contract.fields),
    )
    x = code_rows(fields, [table.column(field.name) for field in fields], sample.rows)
    made = scorer.decide(x[:, :width])
    judged = fair.Judged(made.pd, made.verdict == APPROVE, sample.y, sample.weights)
    return "test" if split.test else "train", judged, list(map(fair.members, groups, x.T[width:]))


def _meant_by(backend: Backend, model: str) -> tuple[Row, list[str]]:
    """The version whose columns to take, and the versions whose decisions to take."""
    try:
        return find_version(backend, model), [model]
    except NotFound:
        version = find_version(backend, governed_model(backend, find_name(backend, model)))
        return version, versions_of(backend, model)
