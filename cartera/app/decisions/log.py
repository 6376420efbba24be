"""Appending to the log, as fast as each database allows."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import orjson

Statement = tuple[str, tuple[object, ...]]

#: Each size of statement is prepared once, and `sqlite3` keeps 128 of them.
_ROWS_PER_STATEMENT = 100
_UNLESS_REPEATED = (
    "ON CONFLICT (key_id, idempotency_key) WHERE idempotency_key IS NOT NULL DO NOTHING"
)
_FROM_JSON = (
    "INSERT INTO decisions SELECT * FROM json_populate_recordset(NULL::decisions, %s) "
    + _UNLESS_REPEATED
)


def appending(
    dialect: str, names: tuple[str, ...], rows: Sequence[Sequence[object]]
) -> list[Statement]:
    """The driver's SQL to insert these rows, but for any whose idempotency key is taken.

    A statement carries many rows. `executemany` would give up the interpreter's lock for each.
    """
    if dialect == "postgresql":
        records = orjson.dumps([dict(zip(names, row, strict=True)) for row in rows])
        return [(_FROM_JSON, (records.decode(),))]
    chunks = (
        rows[at : at + _ROWS_PER_STATEMENT] for at in range(0, len(rows), _ROWS_PER_STATEMENT)
    )
    return [(_insert(names, len(chunk)), tuple(chain.from_iterable(chunk))) for chunk in chunks]


@lru_cache(maxsize=512)
def _insert(names: tuple[str, ...], count: int) -> str:
    rows = ",".join([f"({','.join('?' * len(names))})"] * count)
    return f"INSERT INTO decisions ({','.join(names)}) VALUES {rows} {_UNLESS_REPEATED}"
