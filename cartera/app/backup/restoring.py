"""Making a new instance from a backup: all of it, or nothing.

The schema and the rows go in one transaction, which commits once the files are stored.
"""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO
from zipfile import ZipFile

import psycopg
import sqlalchemy as sa
from alembic.util import CommandError

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.backup import archive, rows
from cartera.app.backup.archive import Manifest, damaged
from cartera.app.backup.files import named_files
from cartera.app.backup.saving import OPERATOR
from cartera.app.blobs import Blobs
from cartera.app.db import now
from cartera.app.jobs.tables import UNFINISHED, jobs
from cartera.app.migrate import latest_revision, locked, upgrade
from cartera.app.problems import DATABASE_OUTAGES, document
from cartera.core.errors import Conflict, quoted

_CUT_SHORT = "The job was unfinished when the backup of this instance was made. Ask for it again."


def restore(backend: Backend, file: Path) -> Manifest:
    with archive.reading(file) as source:
        manifest = archive.read_manifest(source)
        if manifest.format > archive.FORMAT or manifest.revision > latest_revision():
            raise Conflict("A later release made this backup. Restore it with that release.")
        with locked(backend.engine) as db, ExitStack() as undo:
            _require_empty(db, backend.blobs, source)
            _load_tables(db, source, manifest)
            upgrade(db)
            _fail_unfinished_jobs(db)
            record(db, OPERATOR, "backup.restore", "instance", made_at=manifest.made_at)
            for key in _files_of(db):
                with archive.open_member(source, archive.FILES + key) as member:
                    undo.callback(backend.blobs.delete, key)
                    with backend.blobs.create(key) as stream:
                        shutil.copyfileobj(member, stream, archive.CHUNK_BYTES)
            # A commit that reports an error may yet have happened, so from here the files stay.
            undo.pop_all()
    return manifest


def _require_empty(db: sa.Connection, blobs: Blobs, source: ZipFile) -> None:
    if sa.inspect(db).get_table_names():
        raise Conflict("The database is not empty. Restore into one that has never been served.")
    # Two instances that shared a file would delete and rewrite it under each other.
    for name in source.namelist():
        if name.startswith(archive.FILES) and _holds(blobs, name.removeprefix(archive.FILES)):
            raise Conflict(
                f"The storage is not empty: it has the backup's {quoted(name)}. "
                "Name a new data folder, or a new place in S3."
            )


def _holds(blobs: Blobs, key: str) -> bool:
    try:
        blobs.open(key).close()
    except FileNotFoundError:
        return False
    return True


def _load_tables(db: sa.Connection, source: ZipFile, manifest: Manifest) -> None:
    """Into the schema as it was then, so that later migrations find the rows that they expect."""
    try:
        upgrade(db, manifest.revision)
    except CommandError:
        raise damaged("no release has had its schema") from None
    schema = sa.MetaData()
    schema.reflect(db, only=lambda name, _: name != "alembic_version")
    if set(schema.tables) != set(manifest.rows):
        raise damaged("it does not have the tables of its schema")
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
    for table in schema.sorted_tables:
        with archive.open_member(source, archive.member_of(table.name)) as member:
            _load_table(db, table, member, manifest.rows[table.name])
    if db.dialect.name == "sqlite" and db.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise damaged("a row refers to one that is not there")


def _load_table(db: sa.Connection, table: sa.Table, member: IO[bytes], expected: int) -> None:
    try:
        count = rows.load(db, table, member)
    except (*DATABASE_OUTAGES, psycopg.OperationalError):
        raise
    except (sa.exc.StatementError, psycopg.Error):
        # The database's own words would quote the row, which may be an applicant.
        raise damaged(f"the database refuses a row of its {table.name}") from None
    if count != expected:
        raise damaged(f"it has {count:,} rows of {table.name}, and should have {expected:,}")


def _fail_unfinished_jobs(db: sa.Connection) -> None:
    """The source may have gone on to finish them, and a batch must not be decided twice."""
    failed = {"status": "failed", "problem": document(503, _CUT_SHORT), "finished_at": now()}
    db.execute(jobs.update().where(UNFINISHED).values(failed))


def _files_of(db: sa.Connection) -> Iterator[str]:
    """Each must be a member of the archive, so no row can name a path outside the storage."""
    try:
        yield from named_files(db)
    except (KeyError, TypeError, ValueError):
        raise damaged("one of its batches cannot be read") from None
