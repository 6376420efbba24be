"""Whether the database would take a decision now."""

import asyncio
import math
import time

import sqlalchemy as sa

from cartera.app.db import now
from cartera.app.decisions.tables import log_writers
from cartera.app.scoring.journal import PATIENCE
from cartera.core.errors import Unavailable

#: Anyone may ask without a key, so an answer is shared for this long.
SHARED_SECONDS = 0.25
_NO_WRITER = -1


class Probe:
    """A real commit: a database that is full, locked or read-only still answers a query."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._latest: asyncio.Task[bool] | None = None
        self._ended_at = -math.inf

    async def require_writable(self) -> None:
        if self._latest is None or time.monotonic() > self._ended_at + SHARED_SECONDS:
            self._ended_at = math.inf
            self._latest = asyncio.create_task(asyncio.to_thread(self._commits))
        latest = self._latest
        await asyncio.wait([latest], timeout=PATIENCE)
        if not (latest.done() and latest.result()):
            raise Unavailable("The database cannot store decisions now.")

    def _commits(self) -> bool:
        try:
            with self._engine.begin() as db:
                db.execute(log_writers.insert().values(id=_NO_WRITER, started_at=now()))
                db.execute(log_writers.delete().filter_by(id=_NO_WRITER))
        except sa.exc.SQLAlchemyError:
            return False
        finally:
            self._ended_at = time.monotonic()
        return True
