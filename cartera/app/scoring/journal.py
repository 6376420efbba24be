"""The one connection, on its own thread, through which a process commits its decisions.

This is the driver and a queue, with no layer above them: right after a commit the processor's
caches are cold, and a thread pool and SQLAlchemy would cost more than the commit itself.
"""

import asyncio
import math
import threading
import time
from collections.abc import Collection
from queue import SimpleQueue
from typing import Any

import sqlalchemy as sa

from cartera.app.db import connect
from cartera.app.decisions.log import appending
from cartera.app.decisions.tables import decisions
from cartera.app.observing.logs import logger
from cartera.app.observing.metrics import count_decisions
from cartera.app.scoring.entries import Entry
from cartera.app.settings import Settings
from cartera.core.errors import Unavailable

#: Seconds. A caller would rather be told to try again than wait longer.
PATIENCE = 2
_AWAY = "The decision could not be confirmed as stored. Try again shortly."

Logged = asyncio.Future[list[Entry]]


class Journal:
    def __init__(self, settings: Settings) -> None:
        self._engine = connect(settings, PATIENCE).execution_options(isolation_level="AUTOCOMMIT")
        self._db: sa.Connection | None = None
        self._cursor: Any = None
        self._queue: SimpleQueue[tuple[list[Entry], Logged]] = SimpleQueue()
        self._is_stuck = False
        self._failed_at = -math.inf
        threading.Thread(target=self._serve, name="journal", daemon=True).start()

    async def commit(self, entries: list[Entry]) -> list[Entry]:
        """What the log now holds for each: itself, or an earlier one with its idempotency key."""
        if self._is_stuck:
            raise Unavailable(_AWAY)
        loop = asyncio.get_running_loop()
        logged: Logged = loop.create_future()
        deadline = loop.call_later(PATIENCE + 1, self._give_up, logged)
        self._queue.put((entries, logged))
        try:
            return await logged
        finally:
            deadline.cancel()

    @property
    def is_failing(self) -> bool:
        """Only for a while: a process that is called unready gets no more commits to try."""
        return self._is_stuck or time.monotonic() - self._failed_at < PATIENCE

    def earlier(self, key_ids: Collection[str], keys: Collection[str]) -> list[Entry]:
        """What these callers have logged under these idempotency keys."""
        query = sa.select(*(decisions.c[name] for name in Entry._fields))
        query = query.where(decisions.c.key_id.in_(key_ids), decisions.c.idempotency_key.in_(keys))
        with self._engine.connect() as db:
            return [Entry(*row) for row in db.execute(query)]

    def _give_up(self, logged: Logged) -> None:
        """Until the database answers, later callers are refused at once."""
        if not logged.done():
            self._is_stuck = True
            logged.set_exception(Unavailable(_AWAY))

    def _settle(self, logged: Logged, entries: list[Entry] | None) -> None:
        self._is_stuck = False
        self._failed_at = time.monotonic() if entries is None else -math.inf
        if logged.done():
            return
        if entries is None:
            logged.set_exception(Unavailable(_AWAY))
        else:
            logged.set_result(entries)

    def _serve(self) -> None:
        while True:
            entries, logged = self._queue.get()
            written = None
            try:
                # A caller who has been refused already must not be logged as answered.
                written = None if logged.done() else self._write(entries)
            except Exception as error:
                cause = str(getattr(error, "orig", error)).partition("\n")[0]
                logger.error("Decisions cannot be stored: %s", cause)
                self._disconnect()
            logged.get_loop().call_soon_threadsafe(self._settle, logged, written)

    def _write(self, entries: list[Entry]) -> list[Entry]:
        if self._db is None:
            self._db = self._engine.connect()
            self._cursor = self._db.connection.cursor()
        statements = appending(self._engine.dialect.name, Entry._fields, entries)
        if len(statements) > 1:
            statements = [("BEGIN", ()), *statements, ("COMMIT", ())]
        inserted = sum(max(self._cursor.execute(*each).rowcount, 0) for each in statements)
        logged = entries
        if inserted < len(entries):
            keys = [each.idempotency_key for each in entries if each.idempotency_key]
            found = self.earlier({each.key_id for each in entries}, keys)
            first = {(each.key_id, each.idempotency_key): each for each in found}
            logged = [first.get((each.key_id, each.idempotency_key), each) for each in entries]
        new = (
            e for e, kept in zip(entries, logged, strict=True) if e.id == kept.id and not e.trial
        )
        count_decisions((entry.model_id, entry.decision) for entry in new)
        return logged

    def _disconnect(self) -> None:
        """This also rolls back whatever was begun."""
        if self._db:
            self._db.invalidate()
            self._db.close()
        self._db = self._cursor = None
