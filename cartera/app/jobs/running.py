"""The worker's side of a job: claim it, show that it is alive, and finish it exactly once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.db import Row, now
from cartera.app.jobs.tables import UNFINISHED, jobs
from cartera.app.keys.callers import Caller
from cartera.app.observing.logs import logger
from cartera.app.problems import DATABASE_OUTAGES, EXPECTED, OUTAGES, problem_of
from cartera.app.processes import work_named
from cartera.core.arrays import Json
from cartera.core.errors import Unavailable
from cartera.core.family import Run

HEARTBEAT_SECONDS = 0.5
MOST_ATTEMPTS = 3
#: For the kinds of job that store as they go, the work that removes what they stored.
_UNDO = {"batches.batch": "batches.discard"}


class Stopped(Exception):
    """The job was cancelled, or another worker has taken it over."""


class Job:
    def __init__(self, engine: sa.Engine, row: Row) -> None:
        self.id: str = row.id
        self.request: Json = row.request
        self.created_at: datetime = row.created_at
        self.attempt: int = row.attempts
        self.by = Caller(**row.caller)
        self.run = Run(progress=self.progress)
        self._engine = engine
        self._share = 0.0
        self._stopped = False
        # A worker that was given up for dead may wake. The attempt's number fences it off.
        self._update = jobs.update().filter_by(id=row.id, status="running", attempts=row.attempts)

    def progress(self, share: float) -> None:
        self._share = max(self._share, min(share, 0.99))
        if self._stopped:
            raise Stopped

    @contextmanager
    def holding(self) -> Iterator[sa.Connection]:
        """A transaction that commits only while this worker still has the job."""
        with self._engine.begin() as db:
            alive = self._update.values(progress=self._share, heartbeat_at=now())
            if not db.execute(alive).rowcount:
                raise Stopped
            yield db

    @contextmanager
    def finishing(self, result: object = None) -> Iterator[sa.Connection]:
        """The transaction that stores what the job made, and marks it ready."""
        with self.holding() as db:
            yield db
            done = self._update.values(status="ready", progress=1, result=result, finished_at=now())
            db.execute(done)

    def fail(self, problem: Json) -> None:
        with self._engine.begin() as db:
            db.execute(self._update.values(status="failed", problem=problem, finished_at=now()))

    @contextmanager
    def beating(self) -> Iterator[None]:
        ended = threading.Event()
        threading.Thread(target=self._beat, args=(ended,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()

    def _beat(self, ended: threading.Event) -> None:
        while not self._stopped and not ended.wait(HEARTBEAT_SECONDS):
            try:
                with suppress(*OUTAGES), self.holding():
                    pass
            except Stopped:
                self._stopped = True


def run_job(backend: Backend, id: str) -> None:
    claim = jobs.update().where(jobs.c.id == id, UNFINISHED).returning(jobs)
    claim = claim.values(status="running", attempts=jobs.c.attempts + 1, heartbeat_at=now())
    with backend.engine.begin() as db:
        claimed = db.execute(claim).first()
    if claimed:
        _attempt(backend, Job(backend.engine, claimed), claimed.kind)
    with backend.engine.connect() as db:
        job = db.execute(jobs.select().filter_by(id=id)).one()
    if job.status in ("failed", "cancelled") and job.kind in _UNDO:
        work_named(_UNDO[job.kind])(backend, job)


def _attempt(backend: Backend, job: Job, kind: str) -> None:
    try:
        if job.attempt > MOST_ATTEMPTS:
            raise Unavailable(
                f"The job was cut short {MOST_ATTEMPTS} times: its worker died or lost the "
                "database. It may need more memory than the machine has."
            )
        with job.beating():
            work_named(kind)(backend, job)
    except Stopped:
        pass
    except DATABASE_OUTAGES:
        raise
    except Exception as error:
        if not isinstance(error, EXPECTED):
            logger.exception("Job %s failed", job.id)
        job.fail(problem_of(error))
