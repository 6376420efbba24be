"""Committing decisions without holding up the event loop, and giving up in time."""

import asyncio
import math
import sqlite3
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

import sqlalchemy as sa

from cartera.app.observing.logs import logger
from cartera.app.scoring.entries import Entry
from cartera.app.scoring.writer import Writer
from cartera.app.settings import Settings
from cartera.core.errors import Unavailable

#: Seconds. A caller would rather be told to try again than wait longer.
PATIENCE = 2
_AWAY = "The decision could not be confirmed as stored. Try again shortly."

Logged = asyncio.Future[list[Entry]]


class Journal:
    def __init__(self, settings: Settings) -> None:
        self.writer = Writer(settings, PATIENCE)
        self._hasty = Writer(settings, patience=0) if self.writer.is_local else None
        self._queue: SimpleQueue[tuple[list[Entry], Logged]] = SimpleQueue()
        self._is_stuck = False
        self._failed_at = -math.inf
        threading.Thread(target=self._serve, name="journal", daemon=True).start()

    async def commit(self, entries: list[Entry]) -> list[Entry]:
        """As `Writer.write`, on the journal's thread."""
        if self._is_stuck:
            raise Unavailable(_AWAY)
        if self._hasty and len(entries) == 1:
            # With nobody else waiting, a change of thread would cost more than it frees. This
            # connection waits for no lock; whatever stops it is left to the thread.
            with suppress(sqlite3.Error, sa.exc.DBAPIError):
                return self._hasty.write(entries)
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
                written = None if logged.done() else self.writer.write(entries)
            except Exception as error:
                cause = str(getattr(error, "orig", error)).partition("\n")[0]
                logger.error("Decisions cannot be stored: %s", cause)
                self.writer.disconnect()
            logged.get_loop().call_soon_threadsafe(self._settle, logged, written)
