"""A decision with all that has happened to it since."""

from collections import defaultdict
from collections.abc import Sequence

import orjson

from cartera.app.backend import Backend
from cartera.app.db import Row
from cartera.app.decisions.ids import time_of
from cartera.app.decisions.schemas import DecisionOut, OverrideOut
from cartera.app.decisions.tables import overrides
from cartera.app.outcomes.service import outcomes_of
from cartera.core.arrays import Json


def described(
    backend: Backend, rows: Sequence[Row], filed: dict[int, tuple[Json, Json]]
) -> list[DecisionOut]:
    """`filed` has the applicant and the answer of those rows that came from a file."""
    overruled = defaultdict(list)
    query = overrides.select().where(overrides.c.decision_id.in_([row.id for row in rows]))
    with backend.engine.connect() as db:
        for each in db.execute(query.order_by(overrides.c.id)):
            overruled[each.decision_id].append(OverrideOut.model_validate(each))
        outcomes = outcomes_of(db, [row.id for row in rows])
    described = []
    for row in rows:
        applicant, answer = filed.get(row.id) or map(orjson.loads, (row.applicant, row.answer))
        history = overruled[row.id]
        described.append(
            DecisionOut(
                **answer,
                **{key: getattr(row, key) for key in ("reference", "key_id", "trial", "batch_id")},
                created_at=time_of(row.id),
                applicant=applicant,
                overrides=history,
                outcome=outcomes.get(row.id),
                final_decision=history[-1].decision if history else row.decision,
            )
        )
    return described
