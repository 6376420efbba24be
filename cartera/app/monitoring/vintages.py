"""What a backtest needs from the database."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.decisions.tables import decisions, overrides
from cartera.app.monitoring.log import Scope, joined, months_between, with_outcomes
from cartera.app.outcomes.tables import outcomes
from cartera.core.arrays import Json
from cartera.core.evaluation.proportions import ratio
from cartera.core.monitoring.backtest import Vintage


def read_vintages(backend: Backend, scope: Scope) -> tuple[list[Vintage], list[str]]:
    """Each month that has decisions, and the grades that `Vintage.grade` points into."""
    grades: dict[str, int] = defaultdict(lambda: len(grades))
    vintages = []
    for month, within, made, approved in _months(backend, scope):
        columns = (decisions.c.pd, decisions.c.grade, outcomes.c.bad)
        pages = [
            (
                pd.copy(),
                np.fromiter(map(grades.__getitem__, grade), np.int32),
                y.astype(float),
            )
            for _, pd, grade, y in with_outcomes(backend, within, *columns)
        ]
        vintages.append(Vintage(month, made, approved, *joined(pages, 3)))
    return vintages, list(grades)


def read_overrides(backend: Backend, scope: Scope) -> list[Json]:
    """The decisions whose last override differs from the model's, by what became what."""
    last = sa.select(sa.func.max(overrides.c.id)).group_by(overrides.c.decision_id)
    change = (decisions.c.decision, overrides.c.decision)
    counts = (
        sa.func.count(),
        sa.func.count(outcomes.c.bad),
        sa.func.count().filter(outcomes.c.bad),
    )
    query = (
        scope.select(*change, *counts)
        .join_from(overrides, decisions, decisions.c.id == overrides.c.decision_id)
        .outerjoin(outcomes, outcomes.c.decision_id == decisions.c.id)
        .where(overrides.c.id.in_(last), change[0] != change[1])
    )
    with backend.engine.connect() as db:
        return [
            {"from": old, "to": new, "n": n, "outcomes": known, "bad_rate": ratio(bad, known)}
            for old, new, n, known, bad in db.execute(query.group_by(*change).order_by(*change))
        ]


def _months(backend: Backend, scope: Scope) -> Iterator[tuple[str, Scope, int, int]]:
    """Each month, its scope, and how many decisions and approvals it had."""
    ids = scope.select(decisions.c.id).limit(1)
    with backend.engine.connect() as db:
        first, last = (db.scalar(ids.order_by(way(decisions.c.id))) for way in (sa.asc, sa.desc))
    counts = (sa.func.count(), sa.func.count().filter(decisions.c.decision == "approve"))
    for month, start, end in months_between(first, last) if first and last else ():
        within = Scope(scope.model_ids, max(start, scope.first), min(end, scope.end))
        with backend.engine.connect() as db:
            made, approved = db.execute(within.select(*counts)).one()
        if made:
            yield month, within, made, approved
