"""What a backtest needs from the database."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.decisions.tables import decisions, overrides
from cartera.app.monitoring.log import Outcomes, Scope, by_month, joined, read_answers
from cartera.app.outcomes.tables import outcomes
from cartera.core.arrays import Json
from cartera.core.evaluation.proportions import ratio
from cartera.core.monitoring.backtest import Vintage
from cartera.core.scoring import APPROVE
from cartera.core.tables.grid import distinct


def read_vintages(backend: Backend, scope: Scope) -> tuple[list[Vintage], list[str]]:
    """Each month that has decisions, and the grades that `Vintage.grade` points into."""
    grades: dict[str, int] = defaultdict(lambda: len(grades))
    months = defaultdict(list)
    with ThreadPoolExecutor(1) as beside:
        reported = beside.submit(Outcomes, backend, scope)
        for ids, pd, verdict, grade in read_answers(backend, scope):
            names, codes = distinct(grade)
            grade = np.array([grades[name] for name in names.to_pylist()], np.int32)[codes]
            for month, rows in by_month(ids):
                months[month].append((ids[rows], pd[rows], verdict[rows] == APPROVE, grade[rows]))
    vintages = []
    for month in sorted(months):
        slices = sorted(months.pop(month), key=lambda each: each[0][0])
        ids, pd, approved, grade = joined(slices, 4)
        y = reported.result().of(ids)
        known = np.flatnonzero(~np.isnan(y))
        loans = pd[known], grade[known], y[known]
        vintages.append(Vintage(month, len(ids), int(approved.sum()), *loans))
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
