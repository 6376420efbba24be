"""Clearing the files that a killed process had no time to delete. They may hold applicants."""

import shutil
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path, PurePosixPath

import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.blobs import DRAFT
from cartera.app.db import now
from cartera.app.jobs.tables import UNFINISHED, jobs
from cartera.app.settings import Settings

#: Nothing that is still being written stays unchanged for this long.
ABANDONED_AFTER = timedelta(hours=1)
EVERY_SECONDS = 900


def clear_uploads(settings: Settings) -> None:
    """This machine's temporary files."""
    limit = time.time() - ABANDONED_AFTER.total_seconds()
    for entry in settings.folder("uploads").iterdir():
        with suppress(FileNotFoundError):
            if all(path.stat().st_mtime < limit for path in (entry, *entry.rglob("*"))):
                (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)


def clear_storage(backend: Backend) -> None:
    """Files that were never finished, and the uploads of batches that are over or never began.

    Other files stay even if no row names them: the database may be the wrong one, or an old one.
    """
    old = backend.blobs.unchanged_since(now() - ABANDONED_AFTER)
    with backend.engine.connect() as db:
        unfinished = set(db.scalars(sa.select(jobs.c.id).where(UNFINISHED)))
    for key in map(PurePosixPath, old):
        is_spent = key.match("batches/*/upload") and key.parent.name not in unfinished
        if is_spent or key.suffix == DRAFT:
            backend.blobs.delete(str(key))
