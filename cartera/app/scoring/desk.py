"""Deciding, then logging, then answering.

Requests that arrive together are scored as one batch and logged in one commit. There is no
timer: each round takes whatever queued while the last commit ran.
"""

import asyncio

from cartera.app.backend import Backend
from cartera.app.decisions.ids import Ids
from cartera.app.scoring.entries import Application, Entry, decide
from cartera.app.scoring.journal import Journal
from cartera.core.errors import Unavailable

MOST_WAITING = 4096


class Desk:
    def __init__(self, backend: Backend) -> None:
        self.journal = Journal(backend.settings)
        self._ids = Ids(backend.engine)
        self._waiting: list[tuple[Application, asyncio.Future[Entry]]] = []
        self._rounds: asyncio.Task[None] | None = None

    def submit(self, application: Application) -> asyncio.Future[Entry]:
        """The logged decision, once it is durable."""
        if len(self._waiting) >= MOST_WAITING:
            raise Unavailable("Too many applicants are waiting. Try again shortly.")
        loop = asyncio.get_running_loop()
        logged: asyncio.Future[Entry] = loop.create_future()
        self._waiting.append((application, logged))
        if self._rounds is None:
            self._rounds = loop.create_task(self._run_rounds())
        return logged

    async def submit_all(self, applications: list[Application]) -> list[Entry]:
        """A batch that came as one. It is scored on a thread, so that it holds up nobody."""
        return await self.journal.commit(await asyncio.to_thread(decide, applications, self._ids))

    async def _run_rounds(self) -> None:
        while self._waiting:
            taken, self._waiting = self._waiting, []
            try:
                entries = await self.journal.commit(decide([each for each, _ in taken], self._ids))
            except Exception as error:
                for _, logged in taken:
                    if not logged.cancelled():
                        logged.set_exception(error)
            else:
                for (_, logged), entry in zip(taken, entries, strict=True):
                    if not logged.cancelled():
                        logged.set_result(entry)
        self._rounds = None
