from datetime import datetime

from fastapi import APIRouter
from pydantic import BaseModel

from cartera.app.audit.tables import audit
from cartera.app.context import Analyst, App
from cartera.app.db import matching
from cartera.app.paging import Page, Paging
from cartera.core.arrays import Json
from cartera.core.schema import Text

router = APIRouter(tags=["audit"])


class AuditEntry(BaseModel, from_attributes=True):
    id: int
    at: datetime
    key_id: str
    key_name: str
    action: str
    subject: str
    detail: Json


@router.get("/audit")
def list_audit(
    app: App,
    caller: Analyst,
    paging: Paging,
    action: Text | None = None,
    subject: Text | None = None,
    key_id: Text | None = None,
) -> Page[AuditEntry]:
    """Who uploaded, fitted, promoted, set a policy, overrode, erased or made a key."""
    query = audit.select().where(*matching(audit, action=action, subject=subject, key_id=key_id))
    with app.engine.connect() as db:
        return paging.of(db, query, audit.c.id, AuditEntry.model_validate)
