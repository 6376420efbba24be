"""The job worker."""

import threading
import time
import uuid
from collections.abc import Callable
from datetime import timedelta

import sqlalchemy as sa
from dbos import DBOS, DBOSPortableJSONSerializer

from cartera.app.backend import Backend
from cartera.app.db import now
from cartera.app.erasure.work import expire
from cartera.app.fits.warm_up import warm_up
from cartera.app.jobs.queue import APPLICATION, APPLICATION_VERSION, QUEUE, WORKFLOW
from cartera.app.jobs.running import MOST_ATTEMPTS, run_job
from cartera.app.jobs.tables import jobs
from cartera.app.migrate import migrate
from cartera.app.observing.logs import logger
from cartera.app.problems import OUTAGES
from cartera.app.settings import Settings

#: One long fit should not hold up every other job.
JOBS_AT_ONCE = 2
POLL_SECONDS = 0.02
#: A job whose worker has shown no sign of life for this long is given to another.
DEAD_AFTER = timedelta(seconds=8)


def work(settings: Settings, warm: bool) -> None:
    """Take jobs until the process is ended. A job that is cut short starts again elsewhere."""
    backend = Backend.of(settings)
    migrate(backend.engine)
    _launch(backend)
    if warm:
        threading.Thread(target=warm_up, daemon=True).start()
    threading.Thread(target=_repeat, args=(expire, backend, 60), daemon=True).start()
    _repeat(_resume_abandoned, backend, 1)


def _repeat(chore: Callable[[Backend], None], backend: Backend, seconds: float) -> None:
    while True:
        try:
            chore(backend)
        except OUTAGES:
            logger.warning("The worker cannot reach the database or the storage.")
        time.sleep(seconds)


def _launch(backend: Backend) -> None:
    DBOS(
        config={
            "name": APPLICATION,
            "application_version": APPLICATION_VERSION,
            "executor_id": uuid.uuid4().hex,
            "system_database_engine": backend.engine,
            "serializer": DBOSPortableJSONSerializer(),
            "enable_otlp": False,
            "log_level": "WARNING",
        }
    )

    @DBOS.workflow(name=WORKFLOW, max_recovery_attempts=MOST_ATTEMPTS)
    def job(id: str) -> None:
        # A job that loses the database starts again when it is back.
        while True:
            try:
                return run_job(backend, id)
            except OUTAGES:
                time.sleep(2)

    DBOS.launch()
    DBOS.register_queue(QUEUE, worker_concurrency=JOBS_AT_ONCE, polling_interval_sec=POLL_SECONDS)


def _resume_abandoned(backend: Backend) -> None:
    limit = now() - DEAD_AFTER
    taken = DBOS.list_workflows(status="PENDING", load_input=False, load_output=False)
    old = {w.workflow_id for w in taken if (w.updated_at or 0) / 1000 < limit.timestamp()}
    if not old:
        return
    with backend.engine.connect() as db:
        alive = db.scalars(
            sa.select(jobs.c.id).where(jobs.c.id.in_(old), jobs.c.heartbeat_at > limit)
        )
        abandoned = old - set(alive)
    for id in abandoned:
        logger.warning("Job %s lost its worker, and starts again.", id)
        DBOS.resume_workflow(id)
