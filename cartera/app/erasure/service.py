"""The retention period."""

import sqlalchemy as sa

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.db import Row
from cartera.app.erasure.tables import retention
from cartera.app.keys.callers import Caller


def retention_in_force(backend: Backend) -> Row | None:
    with backend.engine.connect() as db:
        return db.execute(retention.select().order_by(sa.desc(retention.c.id)).limit(1)).first()


def set_retention(backend: Backend, days: int | None, by: Caller) -> None:
    with backend.engine.begin() as db:
        db.execute(retention.insert().values(days=days, erased_before=0))
        record(db, by, "retention.set", "retention", days=days)
