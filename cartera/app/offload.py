"""Heavy work that a request waits for, done in other processes.

Reading a file or drawing a chart would hold the interpreter's lock against scoring, and load
libraries that the API process has no other use for. A crash there costs one request.
"""

import asyncio
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any

from cartera.app.backend import Backend
from cartera.app.processes import SPAWN, stand_behind_scoring, work_named
from cartera.app.settings import Settings
from cartera.core.errors import Unavailable

MOST_PROCESSES = 4


class Offload:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool: ProcessPoolExecutor | None = None

    async def __call__(self, work: str, *arguments: object) -> Any:
        """The result of the work with this name, which is given a `Backend` and `arguments`."""
        if self._pool is None:
            self._pool = ProcessPoolExecutor(MOST_PROCESSES, SPAWN, stand_behind_scoring)
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(_run, self._settings, work, arguments))
        except BrokenProcessPool:
            if self._pool is pool:
                self._pool = None
            raise Unavailable("The work was cut short, perhaps for lack of memory.") from None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


_backend = cache(Backend.of)


def _run(settings: Settings, work: str, arguments: tuple[object, ...]) -> object:
    return work_named(work)(_backend(settings), *arguments)
