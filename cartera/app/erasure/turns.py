"""One at a time, across processes and machines.

Two erasures that rewrote the same file at once would each put back what the other removed. A
lock in the database would do, but in SQLite it would hold up scoring; so a turn is a lease.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.db import new_id, now
from cartera.app.erasure.tables import erasure_turn
from cartera.app.problems import OUTAGES
from cartera.core.errors import Unavailable

LEASE = timedelta(seconds=45)
PATIENCE_SECONDS = 120


@contextmanager
def own_turn(backend: Backend) -> Iterator[None]:
    holder, ended = new_id("turn"), threading.Event()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not _take(backend, holder):
        if time.monotonic() > deadline:
            raise Unavailable("An erasure or a copy of the log is under way. Try again shortly.")
        time.sleep(0.1)
    threading.Thread(target=_keep, args=(backend, holder, ended), daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        with backend.engine.begin() as db:
            db.execute(erasure_turn.delete().filter_by(holder=holder))


def _take(backend: Backend, holder: str) -> bool:
    with suppress(sa.exc.IntegrityError), backend.engine.begin() as db:
        db.execute(erasure_turn.delete().where(erasure_turn.c.until < now()))
        db.execute(erasure_turn.insert().values(id=1, holder=holder, until=now() + LEASE))
        return True
    return False


def _keep(backend: Backend, holder: str, ended: threading.Event) -> None:
    while not ended.wait(LEASE.total_seconds() / 9):
        with suppress(*OUTAGES), backend.engine.begin() as db:
            db.execute(erasure_turn.update().filter_by(holder=holder).values(until=now() + LEASE))
