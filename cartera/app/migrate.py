"""Bringing the database up to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

MIGRATIONS = Path(__file__).parents[1] / "migrations"
_ADVISORY_LOCK = 0xCA27E2A


def migrate(engine: sa.Engine) -> None:
    """Safe to run from several processes at once: they take turns, in one transaction each."""
    if revision_of(engine) != latest_revision():
        with locked(engine) as db:
            upgrade(db)


@contextmanager
def locked(engine: sa.Engine) -> Iterator[sa.Connection]:
    """A transaction during which no other process changes the schema."""
    with engine.begin() as db:
        if engine.dialect.name == "sqlite":
            db.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            db.execute(sa.select(sa.func.pg_advisory_xact_lock(_ADVISORY_LOCK)))
        yield db


def upgrade(db: sa.Connection, revision: str = "head") -> None:
    # Imported late: most starts have nothing to migrate.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "cartera:migrations")
    command.upgrade(config, revision)


def latest_revision() -> str:
    """Each file's name starts with its revision, and they count up."""
    return max(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def revision_of(engine: sa.Engine) -> str | None:
    with engine.connect() as db:
        if not sa.inspect(db).has_table("alembic_version"):
            return None
        return db.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
