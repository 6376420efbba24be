"""What a command prints. Results go to stdout, all else to stderr, and no text is markup."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import NoReturn

import typer

from cartera.core.rendering.text import one_line, printable


class Exit(IntEnum):
    """Besides these, 2 is a wrong command line and 130 is Ctrl-C."""

    REFUSED = 1
    UNAVAILABLE = 3
    ROWS_UNDECIDED = 4


def say(text: str) -> None:
    encoding = sys.stdout.encoding  # On Windows, a pipe's has no "≥".
    print(printable(text).rstrip("\n").encode(encoding, "replace").decode(encoding), flush=True)


def note(text: str) -> None:
    print(one_line(text), file=sys.stderr)


def fail(message: str, code: Exit = Exit.REFUSED) -> NoReturn:
    note(f"Error: {message}")
    raise typer.Exit(code)


def say_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def say_table(rows: Sequence[Mapping[str, object]], if_empty: str = "") -> None:
    """Columns under their names: words to the left, numbers to the right."""
    if not rows:
        return note(if_empty)
    columns = []
    for name in rows[0]:
        cells = [name, *(cell(row[name]) for row in rows)]
        align = str.rjust if any(type(row[name]) in (int, float) for row in rows) else str.ljust
        width = max(map(len, cells))
        columns.append([align(each, width) for each in cells])
    return say("\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True)))


def cell(value: object) -> str:
    match value:
        case None | False:
            return ""
        case bool():
            return "yes"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:#.4g}"
        case _:
            return one_line(str(value))


def minute_of(moment: str | None) -> str | None:
    return moment and f"{moment[:10]} {moment[11:16]}"


def deliver(content: bytes, file: Path | None) -> None:
    """Write a document. A file or a pipe gets it byte for byte, a terminal only what is safe."""
    if file:
        file.write_bytes(content)
        note(f"Wrote {file}.")
    elif sys.stdout.isatty():
        say(content.decode(errors="replace"))
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], object]]:
    """A bar on a terminal, gone when the work is. It pulses until some of the work is done."""
    if not sys.stderr.isatty():
        yield lambda share: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(one_line(label), total=None)
        yield lambda share: bar.update(task, completed=share, total=1 if share else None)
