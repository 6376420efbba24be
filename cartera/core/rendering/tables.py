"""A view's table as CSV, with every digit, and as aligned text, rounded for reading."""

import csv
import io
import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from cartera.core.arrays import Json
from cartera.core.errors import InvalidInput
from cartera.core.rendering.text import one_line, printable
from cartera.core.views import View

#: A spreadsheet runs a cell that starts like this, unless it is just a number.
_FORMULA = re.compile(r"[\t\r]|\s*(?![-+]?[0-9]+(?:\.[0-9]+)?\Z)[-+=@]")


def as_csv(view: View) -> str:
    rows = _table_of(view)
    names = _names(rows)
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerows([map(inert, names)] if names else [])
    writer.writerows([_csv_cell(row.get(name)) for name in names] for row in rows)
    return out.getvalue()


def as_text(view: View) -> str:
    return text_table(_table_of(view)) if view.text is None else printable(view.text)


def headed_text(data: Json, table: Sequence[Json]) -> str:
    """A table under the figures and above the notes that it cannot be read without."""
    figures = [
        f"{key}: {one_line(_written(value, _rounded))}\n"
        for key, value in data.items()
        if isinstance(value, str | int | float) and _written(value, _rounded)
    ]
    parts = "".join(figures), text_table(table), "".join(f"{n}\n" for n in data.get("notes", ()))
    return "\n".join(filter(None, parts))


def text_table(rows: Sequence[Json]) -> str:
    """Columns under their names: words to the left, numbers to the right."""
    columns = []
    for name in _names(rows):
        values = [row.get(name) for row in rows]
        cells = [one_line(name), *(one_line(_written(value, _rounded)) for value in values)]
        align = str.ljust if any(isinstance(value, str) for value in values) else str.rjust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True))


def inert(text: str) -> str:
    """A cell that a spreadsheet shows instead of running."""
    return f"'{text}" if _FORMULA.match(text) else text


def _table_of(view: View) -> Sequence[Json]:
    if view.table is None:
        raise InvalidInput("This analysis has no table. Ask for it as JSON.", "format")
    return view.table


def _names(rows: Sequence[Json]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _csv_cell(value: object) -> str:
    text = _written(value, repr)
    return text if isinstance(value, int | float | np.number) else inert(text)


def _written(value: object, number: Callable[[float], str]) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float():
            return number(value) if math.isfinite(value) else ""
        case list() | tuple():
            return ", ".join(_written(each, number) for each in value)
        case _:
            return str(value)


def _rounded(number: float) -> str:
    """Six digits, but an amount is never cut short of its units."""
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number:.6g}"
