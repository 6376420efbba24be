"""Any view, sorted into what a page can show: facts, tables and pictures."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from cartera.core.arrays import Json
from cartera.core.serial import to_json
from cartera.core.views import Diagram, View

#: Under these keys, a view's data holds the rows that its table repeats.
_MAIN_ROWS = ("rows", "items")
#: A table with a column for each term of a model is for the CSV file; a page shows its start.
MOST_COLUMNS, COLUMNS_OF_A_WIDE_TABLE = 20, 10


@dataclass(frozen=True)
class Table:
    title: str
    columns: list[str]
    rows: list[Json]
    #: Before the rows were cut short.
    total: int

    @classmethod
    def of(cls, title: str, rows: Sequence[Json], most: int) -> "Table":
        """Columns that say nothing in any row are left out."""
        flat = [dict(_leaves(row)) for row in rows[:most]]
        names = dict.fromkeys(name for row in flat for name in row)
        filled = [name for name in names if any(_says(row.get(name)) for row in flat)]
        if len(filled) > MOST_COLUMNS:
            filled = filled[:COLUMNS_OF_A_WIDE_TABLE]
        return cls(title, filled, flat, len(rows))

    @property
    def numeric(self) -> set[str]:
        return {k for row in self.rows for k, value in row.items() if type(value) in (int, float)}


@dataclass(frozen=True)
class Picture:
    title: str
    svg: str


@dataclass(frozen=True)
class Exhibit:
    data: Json = field(default_factory=dict)
    facts: Json = field(default_factory=dict)
    table: Table | None = None
    further_tables: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    #: How many of the charts, or of the tree's splits, are not drawn.
    left_out: int = 0
    diagram: Diagram | None = None
    #: Why there is nothing to show, if so.
    refusal: str | None = None

    @classmethod
    def of(cls, view: View, most_rows: int) -> "Exhibit":
        """Without its pictures, which only a process with matplotlib can draw."""
        data, rows = orjson.loads(to_json([view.data, view.table]))
        table = Table.of("", rows, most_rows) if rows else None
        if isinstance(view.picture, Diagram):
            return cls(data, table=table, diagram=view.picture)
        further = [
            Table.of(name, value, most_rows)
            for name, value in _leaves(data)
            if _is_table(value) and value != rows and not (rows and name.endswith(_MAIN_ROWS))
        ]
        return cls(data, _facts(data), table, further)


def _leaves(data: Json, within: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{within}{key} ")
        else:
            yield f"{within}{key}", value


def _facts(data: Json) -> Json:
    """All but the notes, the cursor, the tables and the blanks."""
    kept = {
        key: _facts(value) if isinstance(value, dict) else value
        for key, value in data.items()
        if key not in ("notes", "next") and not _is_table(value)
    }
    return {key: value for key, value in kept.items() if value not in (None, [], {})}


def _says(value: object) -> bool:
    return value is not False and value not in (None, []) and not _is_table(value)


def _is_table(value: object) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)
