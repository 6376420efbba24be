"""The two commands. They reach the database and the storage themselves, not through a server."""

import signal
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from cartera.app.backend import Backend
    from cartera.app.backup.archive import Manifest

commands = typer.Typer()


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Copy the whole instance to one file, while it serves."""
    from cartera.app.backup.saving import back_up

    _run(back_up, file, "Backed up {where} to {file}: {contents}.")


@commands.command()
def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Fill an empty database and storage from a backup."""
    from cartera.app.backup import restoring

    _run(restoring.restore, file, "Restored {where} as of {made_at:%F %T} UTC: {contents}.")


def _run(work: Callable[["Backend", Path], "Manifest"], file: Path, report: str) -> None:
    import psycopg

    from cartera.app.backend import Backend
    from cartera.app.cli.output import Exit, fail, say
    from cartera.app.cli.settings import read_settings
    from cartera.app.problems import OUTAGES
    from cartera.core.errors import CarteraError, Unavailable

    # As for Ctrl-C, so that what is half made is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        backend = Backend.of(settings := read_settings())
        try:
            manifest = work(backend, file)
        finally:
            backend.engine.dispose()
    except CarteraError as error:
        fail(error.message, Exit.UNAVAILABLE if isinstance(error, Unavailable) else Exit.REFUSED)
    except (*OUTAGES, psycopg.OperationalError) as error:
        why = str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
        fail(f"{why}.", Exit.UNAVAILABLE)
    counted = ("datasets", "models", "decisions")
    contents = ", ".join(f"{name} {manifest.rows[name]:,}" for name in counted)
    where = "the database of CARTERA_DATABASE_URL" if settings.database_url else settings.data_dir
    say(report.format(where=where, file=file, made_at=manifest.made_at, contents=contents))
