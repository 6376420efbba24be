import sqlalchemy as sa

from cartera.app.audit.tables import audit
from cartera.app.db import now
from cartera.app.keys.callers import Caller


def record(db: sa.Connection, by: Caller, action: str, subject: str, **detail: object) -> None:
    """Written in the transaction of the change itself, so that neither exists without the other."""
    entry = {"at": now(), "key_id": by.id, "key_name": by.name, "detail": detail}
    db.execute(audit.insert().values(action=action, subject=subject, **entry))
