"""Finding the decision that a reported outcome belongs to."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.decisions.ids import parse_id
from cartera.app.decisions.service import MADE
from cartera.app.decisions.tables import decisions, overrides
from cartera.app.outcomes.tables import outcomes
from cartera.app.registry.tables import models
from cartera.core.errors import NotFound

Item = TypeVar("Item")

ROWS_PER_STEP = 4096


class Report(NamedTuple):
    decision_id: str | None
    reference: str | None
    #: None where a file's row says neither good nor bad.
    bad: bool | None


def in_steps(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[start : start + ROWS_PER_STEP] for start in range(0, len(items), ROWS_PER_STEP))


def match(backend: Backend, reports: Sequence[Report]) -> tuple[dict[int, bool], dict[int, str]]:
    """The outcome for each decision's id, and for each row that gives none, why not."""
    with backend.engine.connect() as db:
        found = [each for step in in_steps(reports) for each in _decisions_of(db, step)]
    matched: dict[int, bool] = {}
    disputed = set()
    for report, ids in zip(reports, found, strict=True):
        for id in () if isinstance(ids, str) else ids:
            if matched.setdefault(id, bool(report.bad)) != report.bad:
                disputed.add(id)
    reasons = {
        row: ids if isinstance(ids, str) else "Another row gives this loan the other outcome."
        for row, ids in enumerate(found)
        if isinstance(ids, str) or not disputed.isdisjoint(ids)
    }
    return {id: bad for id, bad in matched.items() if id not in disputed}, reasons


def _decisions_of(db: sa.Connection, reports: Sequence[Report]) -> Iterator[list[int] | str]:
    """For each report its decisions' ids, or the reason that it has none."""
    ids = [_id_in(report) for report in reports]
    query = sa.select(decisions.c.id, decisions.c.trial, decisions.c.reference).where(MADE)
    rows = db.execute(query.where(decisions.c.id.in_([id for id in ids if id is not None])))
    by_id = {id: (trial, reference) for id, trial, reference in rows.all()}
    by_reference = _by_reference(db, [r.reference for r in reports if not r.decision_id])
    for id, report in zip(ids, reports, strict=True):
        trial, reference = by_id.get(id, (False, None))
        if report.bad is None:
            yield "Its outcome is neither a good label nor a bad one."
        elif not report.decision_id:
            yield by_reference.get(report.reference) or "No live decision has this reference."
        elif id is None or id not in by_id:
            yield "No decision has this id."
        elif trial:
            yield "This decision was a trial."
        elif report.reference and reference not in (None, report.reference):
            yield "This decision has another reference."
        else:
            yield [id]


def _by_reference(db: sa.Connection, references: list[str | None]) -> dict[str | None, list[int]]:
    """One decision under each model's name, so that a loan that was scored twice counts once:
    the one with an outcome already, or else the latest approval, referral or decline, in turn."""
    overruled = sa.select(overrides.c.decision).where(overrides.c.decision_id == decisions.c.id)
    last = overruled.order_by(overrides.c.id.desc()).limit(1).scalar_subquery()
    final = sa.func.coalesce(last, decisions.c.decision)
    query = (
        sa.select(decisions.c.reference, models.c.name, decisions.c.id)
        .join_from(decisions, models, models.c.id == decisions.c.model_id)
        .outerjoin(outcomes, outcomes.c.decision_id == decisions.c.id)
        .where(decisions.c.reference.in_(references), ~decisions.c.trial, MADE)
        .order_by(outcomes.c.bad.is_not(None), final == "approve", final == "refer", decisions.c.id)
    )
    chosen = {(reference, name): id for reference, name, id in db.execute(query).all()}
    found = defaultdict(list)
    for (reference, _), id in chosen.items():
        found[reference].append(id)
    return found


def _id_in(report: Report) -> int | None:
    try:
        return parse_id(report.decision_id) if report.decision_id else None
    except NotFound:
        return None
