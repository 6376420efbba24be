"""From a file to a table."""

from pathlib import Path

import pyarrow as pa

from cartera.core.tables.formats.columnar import arrow_grid
from cartera.core.tables.formats.detection import read_grid
from cartera.core.tables.inference import typed_table
from cartera.core.tables.options import ReadOptions
from cartera.core.tables.table import Table


def read_table(path: Path, options: ReadOptions | None = None) -> Table:
    """Read a file of any known format, which is told from its content.

    Raises `InvalidInput` where the file is broken or could mean two things, and `TooLarge`
    past a limit.
    """
    options = options or ReadOptions()
    return typed_table(read_grid(path, options), options)


def table_from_arrow(cells: pa.Table, options: ReadOptions | None = None) -> Table:
    """Type data that is already in memory as a file's would be."""
    return typed_table(arrow_grid(cells), options or ReadOptions())
