"""Small tasks that a process repeats for as long as it runs."""

import threading
import time
from collections.abc import Callable

from cartera.app.observing.logs import logger
from cartera.app.problems import OUTAGES

_PARTING_SECONDS = 1


class Chores:
    """Each has a thread of its own, so that one that hangs holds up no other."""

    def __init__(self) -> None:
        self._ended = threading.Event()
        self._threads: list[threading.Thread] = []

    def every(
        self, seconds: float, what: str, chore: Callable[[], object], first: float = 0
    ) -> None:
        """`what` completes "Cannot ..." in the log. `first` is the wait before the first time."""
        arguments = (seconds, what, chore, first)
        self._threads.append(threading.Thread(target=self._repeat, args=arguments, daemon=True))
        self._threads[-1].start()

    def close(self) -> None:
        self._ended.set()
        deadline = time.monotonic() + _PARTING_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _repeat(self, seconds: float, what: str, chore: Callable[[], object], wait: float) -> None:
        failing = False
        while not self._ended.wait(wait):
            wait = seconds
            try:
                chore()
            except Exception as error:
                if not failing:
                    _report(what, error)
                failing = True
            else:
                if failing:
                    logger.info("Able to %s again.", what)
                failing = False


def _report(what: str, error: Exception) -> None:
    if isinstance(error, OUTAGES):
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        logger.warning("Cannot %s: %s", what, cause)
    else:
        logger.error("Cannot %s", what, exc_info=error)
