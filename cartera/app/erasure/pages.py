"""Getting deleted rows out of SQLite's own files."""

import time
from contextlib import suppress

import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.db import connect
from cartera.core.errors import Unavailable

#: Rebuilding holds up every writer, scoring too. At this size it takes about a second.
LARGEST_REBUILT = 100 << 20
_ATTEMPTS = 20


def clean_pages(backend: Backend) -> list[str]:
    """Leave no deleted row in the database's files, or else say what may be left."""
    if backend.engine.dialect.name != "sqlite":
        return ["Postgres keeps deleted rows on disk until it has vacuumed and reused their space."]
    # Scoring waits while this connection does, so it gives up sooner than scoring would.
    engine = connect(backend.settings, patience=1)
    try:
        with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            small = db.exec_driver_sql(size).scalar_one() <= LARGEST_REBUILT
            _clean(db, rebuild=small)
    finally:
        engine.dispose()
    advice = "The database is too large to rebuild while it serves. Run VACUUM at a quiet time."
    return [] if small else [advice]


def _clean(db: sa.Connection, rebuild: bool) -> None:
    """`secure_delete` zeroes a row, but not the odd copy left behind when it once changed page."""
    for _ in range(_ATTEMPTS):
        with suppress(sa.exc.OperationalError):
            if rebuild:
                db.exec_driver_sql("VACUUM")
                rebuild = False
            if not db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
                return
        time.sleep(0.25)
    raise Unavailable("The rows are erased, but the database was too busy to clean. Ask again.")
