"""SPSS, Stata and SAS files, with their value labels and declared missing values."""

import io
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pyreadstat

from cartera.core.errors import InvalidInput, listed
from cartera.core.tables import limits
from cartera.core.tables.formats.damage import reading
from cartera.core.tables.grid import Cells, Grid, cells_from_objects

_TRANSPORT_RECORD = 80
_FORMATS: list[tuple[bytes, str, Callable[..., Any]]] = [
    (rb"\$FL[23]", "SPSS", pyreadstat.read_sav),
    (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", "Stata", pyreadstat.read_dta),
    (rb"\x00{12}\xc2\xea\x81\x60", "SAS", pyreadstat.read_sas7bdat),
    (rb"HEADER RECORD\*{7}LIB", "SAS transport", pyreadstat.read_xport),
]


def is_statistical(data: bytes) -> bool:
    return any(re.match(start, data) for start, _, _ in _FORMATS)


def read_statistical(data: bytes, encoding: str | None) -> Grid:
    """The columns of such a file, whose declared missing values the library makes blank."""
    package, read = next((name, read) for start, name, read in _FORMATS if re.match(start, data))
    if read is pyreadstat.read_xport and len(data) % _TRANSPORT_RECORD:
        # The format does not state its number of rows, so the library would not notice.
        raise InvalidInput("The SAS transport file is cut off.", "file")
    with reading(f"{package} file"):
        _, about = read(
            io.BytesIO(data), metadataonly=True, output_format="dict", encoding=encoding
        )
        limits.require_shape(about.number_rows or 0, about.number_columns)
        values, about = read(io.BytesIO(data), output_format="dict", encoding=encoding)
    labels = about.variable_value_labels
    columns = [_labelled(name, list(cells), labels.get(name, {})) for name, cells in values.items()]
    notes = []
    if named := [cells.name for cells in columns if cells.labelled]:
        notes.append(f"In {listed(named)}, codes are read as their labels.")
    if partly := [c.name for c in columns if c.name in labels and not c.labelled]:
        notes.append(f"In {listed(partly)}, some values have no label, so none is used.")
    return Grid(columns, notes)


def _labelled(name: str, values: Sequence[Any], labels: Mapping[Any, str]) -> Cells:
    """A column under its labels, if every value has one."""
    codes = cells_from_objects(name, values)
    found = {value for value in codes.values.unique().to_pylist() if value not in (None, "")}
    if not found or not found <= labels.keys():
        return codes
    text = cells_from_objects(name, [labels.get(value) for value in values]).values
    stored = np.array(values, dtype=np.float64) if codes.is_numeric else None
    return Cells(name, text, stored, labelled=True)
