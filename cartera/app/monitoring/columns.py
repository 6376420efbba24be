"""Fetching whole columns from the database, each page of each as one text.

The driver takes the interpreter's lock for every row. While the database joins a text it needs
none, so several pages are fetched at once.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.core.arrays import Floats, Ints
from cartera.core.threads import available_cores

ROWS_PER_PAGE = 1 << 14
#: A range of ids is cut into this many stretches, which are paged through side by side.
_STRETCHES = 8
_SCALE = 2.0**62
LEAST_EXACT = 1 / _SCALE

Page = tuple[Ints, Sequence[bytes]]


def pages(
    backend: Backend, query: sa.Select[*tuple[Any, ...]], first: int, end: int
) -> Iterator[Page]:
    """The rows whose id, the first column, is from `first` to before `end`.

    A page has some ids, rising, and a line for each of them in each other column, where no
    value may be null or hold a line break. Each page is a query of its own: a long one would
    keep SQLite from emptying its WAL.
    """
    id = query.selected_columns[0]
    within = (
        id >= sa.bindparam("first", type_=sa.BigInteger),
        id < sa.bindparam("end", type_=sa.BigInteger),
    )
    rows = query.where(*within).order_by(id).limit(ROWS_PER_PAGE).subquery()
    texts = sa.select(*(sa.func.aggregate_strings(each.cast(sa.Text), "\n") for each in rows.c))

    def fetch(first: int, end: int) -> Page | None:
        with backend.engine.connect() as db:
            ids, *others = db.execute(texts, {"first": first, "end": end}).one()
        return (integers(ids.encode()), [each.encode() for each in others]) if ids else None

    with ThreadPoolExecutor(min(available_cores(), _STRETCHES // 2)) as pool:
        coming: deque[tuple[Future[Page | None], int]] = deque(
            (pool.submit(fetch, start, stop), stop)
            for start, stop in _stretches(backend, id, first, end)
        )
        while coming:
            fetched, stop = coming.popleft()
            if page := fetched.result():
                if len(page[0]) == ROWS_PER_PAGE:
                    coming.append((pool.submit(fetch, int(page[0][-1]) + 1, stop), stop))
                yield page


def words(lines: bytes) -> pa.ChunkedArray:
    return pa.chunked_array([pc.split_pattern(pa.array([lines], pa.string()), "\n").flatten()])


def integers(lines: bytes) -> Ints:
    return np.asarray(words(lines).cast(pa.int64()).to_numpy())


def digits(lines: bytes) -> Ints:
    return np.frombuffer(lines, np.int8)[::2] - ord("0")


def in_integers(probability: sa.ColumnElement[float]) -> list[sa.ColumnElement[int]]:
    """Its first 62 binary places and its next 62, since SQLite writes only 15 digits of a float."""
    high = (probability * _SCALE).cast(sa.BigInteger)
    return [
        high.label("high"),
        ((probability * _SCALE - high) * _SCALE).cast(sa.BigInteger).label("low"),
    ]


def probabilities(high: bytes, low: bytes) -> Floats:
    """What `in_integers` was given: to the last bit, unless it was below `LEAST_EXACT`."""
    return (integers(high) + integers(low) / _SCALE) / _SCALE


def _stretches(
    backend: Backend, id: sa.ColumnElement[int], first: int, end: int
) -> list[tuple[int, int]]:
    ids = sa.select(id).where(id >= first, id < end).limit(1)
    with backend.engine.connect() as db:
        low, high = (db.scalar(ids.order_by(way(id))) for way in (sa.asc, sa.desc))
    if low is None or high is None:
        return []
    return list(pairwise(low + (high + 1 - low) * n // _STRETCHES for n in range(_STRETCHES + 1)))
