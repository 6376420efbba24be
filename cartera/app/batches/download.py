"""A batch's results as one file."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from cartera.core.rendering.tables import inert


def write_results(parts: Iterable[tuple[pa.Table, pa.Table]], file: Path, format: str) -> None:
    writer = None
    for cells, results in parts:
        table = _side_by_side(cells, results)
        if format == "csv":
            table = pa.table(list(map(_inert, table.columns)), list(map(inert, table.column_names)))
        kind = pyarrow.csv.CSVWriter if format == "csv" else pq.ParquetWriter
        writer = writer or kind(file, table.schema)
        writer.write_table(table)
    if writer:
        writer.close()


def _side_by_side(cells: pa.Table, results: pa.Table) -> pa.Table:
    """The caller's columns keep their names. One of ours that clashes gets a prefix."""
    names = list(cells.column_names)
    for name in results.column_names:
        while name in names:
            name = f"cartera_{name}"
        names.append(name)
    return pa.table([*cells.columns, *results.columns], names)


def _inert(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """`inert` for a column, asked only about the cells that start suspiciously."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    text = column.cast(pa.string()).combine_chunks()
    suspect = pc.match_substring_regex(text, r"^[^\pL\pN]").fill_null(False)
    safe = pa.array([inert(cell) for cell in text.filter(suspect).to_pylist()], pa.string())
    return pc.replace_with_mask(text, suspect, safe)
