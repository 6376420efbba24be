"""Workers watch each other's heartbeats, and put a dead one's jobs back in the queue."""

from collections.abc import Sequence
from datetime import datetime

import sqlalchemy as sa
from dbos import DBOS

from cartera.app.db import now
from cartera.app.jobs.queue import QUEUE
from cartera.app.jobs.tables import jobs
from cartera.app.observing.logs import logger

ROUND_SECONDS = 1
#: Rounds are counted and no clock is read, so neither clocks that differ nor a database that was
#: away for a while make a living worker look dead.
SILENT_ROUNDS = 8


class Watch:
    def __init__(self, engine: sa.Engine, held: Sequence[str]) -> None:
        self._engine = engine
        self._held = held
        #: For each (job, its latest heartbeat), the rounds in which it has been seen.
        self._seen: dict[tuple[str, datetime | None], int] = {}

    def round(self) -> None:
        seen, self._seen = self._seen, {}
        if own := list(self._held):
            self._beat(jobs.c.id.in_(own))
        self._seen = {beat: seen.get(beat, 0) + 1 for beat in self._heartbeats()}
        for (id, last), rounds in self._seen.items():
            # Of the workers that notice together, only one finds the heartbeat unchanged.
            if rounds > SILENT_ROUNDS and self._beat(jobs.c.id == id, jobs.c.heartbeat_at == last):
                logger.warning("Job %s lost its worker, and starts again.", id)
                # Without its queue's name it would run at once, however many jobs are running.
                DBOS.resume_workflow(id, queue_name=QUEUE)

    def _heartbeats(self) -> list[tuple[str, datetime | None]]:
        if not (taken := _workflows("PENDING")):
            return []
        with self._engine.connect() as db:
            beats = db.execute(
                jobs.select()
                .with_only_columns(jobs.c.id, jobs.c.heartbeat_at)
                .where(jobs.c.id.in_(taken))
            )
            return [(id, heartbeat) for id, heartbeat in beats]

    def _beat(self, *which: sa.ColumnElement[bool]) -> bool:
        with self._engine.begin() as db:
            return db.execute(jobs.update().where(*which).values(heartbeat_at=now())).rowcount > 0


def forget_finished() -> None:
    """DBOS would keep every workflow for ever. A job's record is its row in `jobs`."""
    while finished := _workflows("SUCCESS"):
        DBOS.delete_workflows(finished)


def _workflows(status: str) -> list[str]:
    found = DBOS.list_workflows(status=status, limit=1000, load_input=False, load_output=False)
    return [workflow.workflow_id for workflow in found]
