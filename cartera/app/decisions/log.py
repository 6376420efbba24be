"""Appending to the log, as fast as each database allows."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain

import orjson
import sqlalchemy as sa

#: Each size of statement is prepared once, and `sqlite3` keeps 128 of them.
_ROWS_PER_STATEMENT = 100
_UNLESS_REPEATED = (
    "ON CONFLICT (key_id, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING"
)


def append(db: sa.Connection, columns: Mapping[str, Sequence[object]]) -> int:
    """Insert these columns, and count the rows: one whose idempotency key is taken is skipped.

    A statement carries many rows. `executemany` would give up the interpreter's lock for each.
    """
    filled = {name: cells for name, cells in columns.items() if not _all_null(cells)}
    rows = zip(*filled.values(), strict=True)
    if db.dialect.name == "postgresql":
        records = orjson.dumps([dict(zip(filled, row, strict=True)) for row in rows]).decode()
        source = "SELECT * FROM json_populate_recordset(NULL::decisions, %s)"
        return db.exec_driver_sql(
            f"INSERT INTO decisions {source} {_UNLESS_REPEATED}", (records,)
        ).rowcount
    names, cells = tuple(filled), tuple(chain.from_iterable(rows))
    step = _ROWS_PER_STATEMENT * len(names)
    chunks = (cells[start : start + step] for start in range(0, len(cells), step))
    return sum(db.exec_driver_sql(_insert(names, len(chunk)), chunk).rowcount for chunk in chunks)


def _all_null(cells: Sequence[object]) -> bool:
    return cells[0] is None and cells.count(None) == len(cells)


@lru_cache(maxsize=512)
def _insert(names: tuple[str, ...], cells: int) -> str:
    rows = ",".join([f"({','.join('?' * len(names))})"] * (cells // len(names)))
    return f"INSERT INTO decisions ({','.join(names)}) VALUES {rows} {_UNLESS_REPEATED}"
