"""Who did what to a version, to those it was made from, and to its data and policy."""

from collections.abc import Sequence

from cartera.app.audit.tables import audit
from cartera.app.backend import Backend
from cartera.app.db import Row
from cartera.app.registry.service import find_version


def history_of(backend: Backend, version: Row) -> Sequence[Row]:
    """Oldest first."""
    subjects = [version.id, version.dataset_id, version.test_dataset_id]
    ancestor = version
    while ancestor.parent_id:
        ancestor = find_version(backend, ancestor.parent_id)
        subjects.append(ancestor.id)
    policies = (audit.c.subject == version.name) & (audit.c.action == "policy.set")
    query = audit.select().where(audit.c.subject.in_(subjects) | policies)
    with backend.engine.connect() as db:
        return db.execute(query.order_by(audit.c.id)).all()
