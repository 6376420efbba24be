"""The two questions that a load balancer asks."""

import sqlalchemy as sa
from fastapi import APIRouter

from cartera.app.context import App
from cartera.core.errors import Unavailable

router = APIRouter(tags=["health"])


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready")
def ready(app: App) -> dict[str, str]:
    """The database answers, and every live model is loaded."""
    with app.engine.connect() as db:
        db.execute(sa.select(1))
    if not app.live.all_loaded:
        raise Unavailable("A live model cannot be loaded. The server's log has the cause.")
    return {"status": "ready"}
