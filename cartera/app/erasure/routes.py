from typing import cast

from fastapi import APIRouter

from cartera.app.context import Admin, Analyst, App
from cartera.app.decisions.routes import Logged
from cartera.app.erasure import service
from cartera.app.erasure.schemas import Erased, Retention
from cartera.core.schema import Text

router = APIRouter(tags=["erasure"])


@router.delete("/decisions")
async def erase_applicant(caller: Admin, reference: Text, app: App) -> Erased:
    """Erase all that the log holds under this reference. It cannot be undone."""
    return cast(Erased, await app.offload("erasure.by_reference", reference, caller))


@router.delete("/decisions/{decision_id}")
async def erase_decision(caller: Admin, logged: Logged, app: App) -> Erased:
    """The same for one decision, which need not have a reference."""
    return cast(Erased, await app.offload("erasure.by_id", logged.id, caller))


@router.get("/retention")
def get_retention(caller: Analyst, app: App) -> Retention:
    period = service.retention_in_force(app.backend)
    return Retention(days=period.days if period else None)


@router.put("/retention")
def set_retention(caller: Admin, period: Retention, app: App) -> Retention:
    """A worker erases whatever is older within a minute, and then each day."""
    service.set_retention(app.backend, period.days, by=caller)
    return period
