"""A table as lines of JSON that mean the same in either database.

The first line names the columns, and each other one is a row. Floats, bytes and times are
written as text, since JSON has no infinity and neither of the others. A JSON column stays the
text that it was, so SQL's NULL and JSON's null stay apart.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from typing import IO, Any, NamedTuple

import orjson
import sqlalchemy as sa

from cartera.app.backup.archive import damaged
from cartera.app.db import UtcTime

#: Neither database holds a longer value.
LONGEST_LINE = 1 << 30


class Spelling(NamedTuple):
    write: Callable[[Any], str]
    read: Callable[[str], Any]


_SPELLINGS: dict[tuple[type, ...], Spelling] = {
    (sa.Float,): Spelling(repr, float),
    (sa.LargeBinary,): Spelling(lambda value: base64.b64encode(value).decode(), base64.b64decode),
    (sa.DateTime, UtcTime): Spelling(datetime.isoformat, datetime.fromisoformat),
}


def dump(db: sa.Connection, table: sa.Table, kept: sa.ColumnElement[bool], out: IO[bytes]) -> int:
    """Write the rows that are `kept`, and count them."""
    columns = [sa.cast(c, sa.Text) if isinstance(c.type, sa.JSON) else c for c in table.c]
    query = sa.select(*columns).where(kept).order_by(*table.primary_key)
    spelled, count = _spelled(table.c), 0
    out.write(_line(table.c.keys()))
    for some in db.execute(query.execution_options(yield_per=_at_once(table))).partitions():
        rows = [list(row) for row in some]
        for at, spelling in spelled:
            _convert(rows, at, spelling.write)
        out.write(b"".join(map(_line, rows)))
        count += len(rows)
    return count


def load(db: sa.Connection, table: sa.Table, source: IO[bytes]) -> int:
    """Insert what `dump` wrote, and count it."""
    lines = iter(lambda: source.readline(LONGEST_LINE), b"")
    insert = _insert if db.dialect.name == "sqlite" else _copy
    try:
        names = orjson.loads(next(lines, b""))
        if sorted(names) != sorted(table.c.keys()):
            raise damaged(f"its {table.name} do not have the columns of its schema")
        columns = [table.c[name] for name in names]
        insert(db, table, columns, _read(lines, columns, _at_once(table)))
    except (ValueError, TypeError, OverflowError):
        raise damaged(f"a row of its {table.name} cannot be read") from None
    return db.execute(sa.select(sa.func.count()).select_from(table)).scalar_one()


Columns = Sequence[sa.Column[Any]]
Rows = list[list[Any]]


def _read(lines: Iterator[bytes], columns: Columns, at_once: int) -> Iterator[Rows]:
    spelled = _spelled(columns)
    while rows := [orjson.loads(line) for line in islice(lines, at_once)]:
        if any(type(row) is not list or len(row) != len(columns) for row in rows):
            raise ValueError("not a row of this table")
        for at, spelling in spelled:
            _convert(rows, at, spelling.read)
        yield rows


def _insert(db: sa.Connection, table: sa.Table, columns: Columns, parts: Iterable[Rows]) -> None:
    typed = (sa.column(c.name, sa.Text if isinstance(c.type, sa.JSON) else c.type) for c in columns)
    insert, names = sa.table(table.name, *typed).insert(), [c.name for c in columns]
    for rows in parts:
        db.execute(insert, [dict(zip(names, row, strict=True)) for row in rows])


def _copy(db: sa.Connection, table: sa.Table, columns: Columns, parts: Iterable[Rows]) -> None:
    """One statement for the table, so a row may refer to one that comes after it."""
    quote = db.dialect.identifier_preparer.quote
    names = ", ".join(quote(column.name) for column in columns)
    with db.connection.cursor().copy(f"COPY {quote(table.name)} ({names}) FROM STDIN") as copy:
        for rows in parts:
            for row in rows:
                copy.write_row(row)
    # COPY does not move a sequence, and the next row would take a number that is in use.
    if (serial := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(quote(table.name), serial.name)
        db.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def _at_once(table: sa.Table) -> int:
    """A document or a model's arrays can be megabytes."""
    return 8 if any(isinstance(c.type, sa.JSON | sa.LargeBinary) for c in table.c) else 1000


def _spelled(columns: Iterable[sa.Column[Any]]) -> list[tuple[int, Spelling]]:
    return [
        (at, spelling)
        for at, column in enumerate(columns)
        for types, spelling in _SPELLINGS.items()
        if isinstance(column.type, types)
    ]


def _convert(rows: Rows, at: int, convert: Callable[[Any], Any]) -> None:
    for row in rows:
        if row[at] is not None:
            row[at] = convert(row[at])


def _line(values: Sequence[object]) -> bytes:
    return orjson.dumps(values, option=orjson.OPT_APPEND_NEWLINE)
