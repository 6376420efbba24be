"""From a file to a table."""

from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from cartera.core.tables.table import Column, Table


def read_table(path: Path) -> Table:
    """Read a clean comma-separated file, which may be gzipped."""
    convert = pyarrow.csv.ConvertOptions(strings_can_be_null=True, true_values=[], false_values=[])
    cells = pyarrow.csv.read_csv(path, convert_options=convert)
    return Table([_typed(name, cells[name]) for name in cells.column_names])


def _typed(name: str, values: pa.ChunkedArray) -> Column:
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return Column(name, "number", values.cast(pa.float64()))
    return Column(name, "category", values.cast(pa.string()).dictionary_encode())
