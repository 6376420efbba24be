"""The one connection through which a process commits its decisions."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import sqlalchemy as sa

from cartera.app.db import connect
from cartera.app.decisions.log import append
from cartera.app.decisions.tables import decisions
from cartera.app.observing.metrics import count_decisions
from cartera.app.scoring.entries import Entry
from cartera.app.settings import Settings
from cartera.core.errors import Unavailable

#: Seconds. A caller would rather be told to try again than wait longer.
PATIENCE = 2
_AWAY = "The decision could not be stored, so none was made. Try again shortly."


class Journal:
    def __init__(self, settings: Settings) -> None:
        self._engine = connect(settings, PATIENCE)
        self._db = self._engine.connect()
        self._thread = ThreadPoolExecutor(1, "journal")
        self._overdue: asyncio.Future[list[Entry]] | None = None

    async def commit(self, entries: list[Entry]) -> list[Entry]:
        """What the log now holds for each: itself, or an earlier one with its idempotency key."""
        if self._overdue and not self._overdue.done():
            raise Unavailable(_AWAY)
        writing = asyncio.get_running_loop().run_in_executor(self._thread, self._write, entries)
        try:
            async with asyncio.timeout(PATIENCE + 1):
                return await asyncio.shield(writing)
        except TimeoutError:
            self._overdue = writing
            raise Unavailable(_AWAY) from None

    def earlier(self, key_id: str, idempotency_key: str) -> Entry | None:
        with self._engine.connect() as db:
            return _earlier(db, key_id, idempotency_key)

    def close(self) -> None:
        self._thread.shutdown()
        self._db.close()
        self._engine.dispose()

    def _write(self, entries: list[Entry]) -> list[Entry]:
        with self._db.begin():
            columns = dict(zip(Entry._fields, zip(*entries, strict=True), strict=True))
            logged = entries
            if append(self._db, columns) < len(entries):
                logged = [_earlier(self._db, e.key_id, e.idempotency_key) or e for e in entries]
        new = (
            e for e, kept in zip(entries, logged, strict=True) if e.id == kept.id and not e.trial
        )
        count_decisions((entry.model_id, entry.decision) for entry in new)
        return logged


def _earlier(db: sa.Connection, key_id: str, idempotency_key: str | None) -> Entry | None:
    if idempotency_key is None:
        return None
    query = sa.select(*(decisions.c[name] for name in Entry._fields))
    row = db.execute(query.filter_by(key_id=key_id, idempotency_key=idempotency_key)).first()
    return Entry(*row) if row else None
