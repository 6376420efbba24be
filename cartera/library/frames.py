"""Data in and out. pandas is reached only through pyarrow, so it need not be installed."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from cartera.core.arrays import Json
from cartera.core.errors import InvalidInput
from cartera.core.features import Feature
from cartera.core.tables.applicants import Applicants, applicants_from_arrow, read_applicants
from cartera.core.tables.grid import cells_from_objects
from cartera.core.tables.options import ReadOptions
from cartera.core.tables.reader import read_table, table_from_arrow
from cartera.core.tables.table import Table

#: A path, a pandas DataFrame, rows as dicts, or whatever `pyarrow.table` takes.
Data = Any


def table_of(data: Data, options: ReadOptions) -> Table:
    if isinstance(data, str | PathLike):
        return read_table(Path(data), options)
    return table_from_arrow(_arrow(data), options)


def applicants_of(data: Data, features: Sequence[Feature], options: ReadOptions) -> Applicants:
    if isinstance(data, str | PathLike):
        return read_applicants(Path(data), features, options)
    if options != ReadOptions():
        raise InvalidInput("Applicants take options only when they are in a file.", "options")
    return applicants_from_arrow(_arrow(data), features)


def like(data: Data, results: pa.Table) -> Data:
    """A DataFrame with the index of `data`, if that is one. Otherwise the Arrow table."""
    # A dictionary of reasons may hold a word twice, which pandas does not allow.
    plain = [
        f.with_type(pa.string()) if pa.types.is_dictionary(f.type) else f for f in results.schema
    ]
    results = results.cast(pa.schema(plain))
    return results.to_pandas().set_axis(data.index) if _is_pandas(data) else results


def _is_pandas(data: Data) -> bool:
    return hasattr(data, "iloc") and hasattr(data, "columns")


def _arrow(data: Data) -> pa.Table:
    if _is_pandas(data):
        names = [str(name) for name in data.columns]
        return pa.table([_column(values) for _, values in data.items()], names=names)
    try:
        rows = _as_rows(data)
        if rows is None:
            return pa.table(data)
        names = list(dict.fromkeys(name for row in rows for name in row))
        return pa.table(
            {str(n): cells_from_objects(n, [row.get(n) for row in rows]).values for n in names}
        )
    except (TypeError, ValueError):
        message = "Give a path, a DataFrame, an Arrow table, a dict of columns, or rows as dicts."
        raise InvalidInput(message, "data") from None


def _as_rows(data: Data) -> list[Json] | None:
    """A list of dicts, or one applicant as a dict or a Series."""
    if isinstance(data, list):
        return [dict(row) for row in data]
    row = data.to_dict() if hasattr(data, "iloc") else data
    is_one = isinstance(row, dict) and all(
        isinstance(v, str | int | float | None) for v in row.values()
    )
    return [row] if is_one else None


def _column(values: Data) -> pa.Array:
    try:
        return pa.array(values, from_pandas=True)
    except (TypeError, ValueError, OverflowError):
        # Numbers mixed with words, such as "n/a", are read as they would be in a file.
        return pa.array(values.astype("string"), from_pandas=True)
