"""Logged applicants as columns, in which a value means what it meant to `/score`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from cartera.core.arrays import Floats
from cartera.core.features import UNSEEN, Feature
from cartera.core.monitoring.lines import read_columns
from cartera.core.tables.grid import LARGEST_EXACT, Cells, distinct, spread, written
from cartera.core.tables.numbers import read_numbers
from cartera.core.tables.table import Column
from cartera.core.threads import in_parallel
from cartera.core.values import Labels, NumberStyle

#: The code of a value that `/score` refuses in a field that it reads, such as text for a number.
REFUSED = np.inf

_ARROW_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}
_SAMPLED_ROWS = 200


@dataclass(frozen=True)
class Asked:
    rows: int
    #: For a column of the training file, an array for each spelling of its name and each type of
    #: its values. A row is filled in at most one of them.
    columns: Mapping[str, Sequence[pa.ChunkedArray]]
    #: How numbers were written, where a file showed a way of its own.
    styles: Mapping[str, NumberStyle] = field(default_factory=dict)

    @classmethod
    def from_json(
        cls, lines: bytes, rows: int, names: Sequence[str], wanted: Collection[str]
    ) -> "Asked":
        """The `wanted` among the training file's column `names`, from an object on each line."""
        spellings = Labels(names)

        def name_of(key: str) -> str | None:
            position = spellings.find(key)
            return names[position] if position is not None and names[position] in wanted else None

        columns = defaultdict(list)
        alike = _alike(lines, rows, name_of)
        for key, values in _one_by_one(lines, rows, name_of) if alike is None else alike:
            if name := name_of(key):
                columns[name].append(values)
        return cls(rows, columns)

    def coded(self, features: Sequence[Feature]) -> Floats:
        """(rows, features), column-major, with `REFUSED` where a value has no code."""
        x = np.full((self.rows, len(features)), np.nan, order="F")

        def fill(position: int) -> None:
            feature, out = features[position], x[:, position]
            feature = replace(feature, style=self.styles.get(feature.name, feature.style))
            for values in self.columns.get(feature.name, ()):
                np.fmax(out, _code(feature, values), out=out)

        in_parallel(fill, range(len(features)), self.rows)
        return x

    def labels(self, feature: Feature) -> pa.ChunkedArray:
        """(rows,) a category's levels as training spelled them, and new ones as they came."""

        def label(value: Any) -> str | None:
            code = feature.code(_scalar(value))
            if code is None or np.isnan(code):
                return None
            return written(value).strip() if code == UNSEEN else feature.levels[int(code)]

        labels = pa.chunked_array([pa.nulls(self.rows, pa.string())])
        for values in self.columns.get(feature.name, ()):
            found, codes = distinct(values)
            spelled = spread([label(value) for value in found.to_pylist()], codes, pa.string())
            labels = pc.coalesce(labels, spelled)
        return labels


def field_of(column: Column) -> Feature:
    """How to read a column of the training file that is not among the model's features."""
    if column.type != "number":
        return Feature(column.name, "category", 0.0, levels=column.coded()[0])
    is_flag = column.distinct == 2 and pc.min_max(column.values).as_py() == {"min": 0, "max": 1}
    return Feature(column.name, "number", 0.0, style=column.style, is_flag=is_flag)


def _alike(
    lines: bytes, rows: int, name_of: Callable[[str], str | None]
) -> list[tuple[str, pa.ChunkedArray]] | None:
    """Each key's values; None unless all rows have a sample's keys and types."""
    kinds: dict[str, pa.DataType] = {}
    for at in range(0, len(lines), len(lines) // _SAMPLED_ROWS + 1):
        start, end = lines.rfind(b"\n", 0, at) + 1, lines.find(b"\n", at)
        applicant = lines[start : end if end >= 0 else None]
        for key, value in orjson.loads(applicant).items():
            if value is not None or key not in kinds:
                kinds[key] = _ARROW_TYPES.get(type(value), pa.float64())
    wanted = set(filter(name_of, kinds))
    columns = read_columns(lines, rows, kinds, wanted)
    if columns is None:
        return None
    numbers = (values for values in columns.values() if pa.types.is_floating(values.type))
    # A long code is not the same code once it has been through a float.
    if any((pc.max(pc.abs(values)).as_py() or 0) >= LARGEST_EXACT for values in numbers):
        return None
    return [(key, pa.chunked_array([values])) for key, values in columns.items()]


def _one_by_one(
    lines: bytes, rows: int, name_of: Callable[[str], str | None]
) -> list[tuple[str, pa.ChunkedArray]]:
    """The same for any rows, several times more slowly."""
    names: dict[str, str | None] = {}
    columns: dict[tuple[str, type], list[Any]] = defaultdict(lambda: [None] * rows)
    for row, applicant in enumerate(lines.split(b"\n")):
        for key, value in orjson.loads(applicant).items():
            name = names[key] if key in names else names.setdefault(key, name_of(key))
            if name and type(value) in _ARROW_TYPES:
                long_code = type(value) is int and abs(value) >= LARGEST_EXACT
                columns[name, str if long_code else type(value)][row] = (
                    str(value) if long_code else value
                )
    return [
        (name, pa.chunked_array([values], _ARROW_TYPES[kind]))
        for (name, kind), values in columns.items()
    ]


def _code(feature: Feature, values: pa.ChunkedArray) -> Floats:
    cells = Cells(feature.name, values)
    if feature.is_category or not (cells.is_numeric or cells.is_text):
        return _code_each(feature, values)
    numbers = read_numbers(cells, feature.style)
    if len(numbers.wrong):
        numbers.values[numbers.wrong] = _code_each(feature, values.take(numbers.wrong))
    return numbers.values


def _code_each(feature: Feature, values: pa.ChunkedArray) -> Floats:
    found, codes = distinct(values)
    coded = [feature.code(_scalar(value)) for value in (*found.to_pylist(), None)]
    return np.array([REFUSED if code is None else code for code in coded], np.float64)[codes]


def _scalar(value: Any) -> str | float | bool | None:
    """A file may hold dates too."""
    return value if value is None or isinstance(value, str | int | float) else written(value)
