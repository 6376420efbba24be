"""A model's tables as an Excel workbook: a sheet about the model, and one for each analysis."""

import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from xlsxwriter import Workbook  # type: ignore[import-untyped]

from cartera.core.analysis import analyse
from cartera.core.arrays import Json
from cartera.core.errors import Conflict, InvalidInput
from cartera.core.evaluation.analyses import ANALYSES
from cartera.core.serial import to_json
from cartera.core.study import Study
from cartera.core.trained import Trained

WIDEST_COLUMN = 500
#: Excel's limit. A longer text is cut, and ends in an ellipsis.
LONGEST_CELL = 32_767


def as_workbook(study: Study, name: str) -> bytes:
    facts, tables = _facts(study.trained, name), {}
    for analysis in (*study.trained.family.analyses, *ANALYSES):
        try:
            tables[analysis] = analyse(study, analysis, {}).table
        except (Conflict, InvalidInput) as refusal:
            facts.append((f"no {analysis}", refusal.message))
    about = [{"fact": fact, "value": value} for fact, value in facts]
    written = io.BytesIO()
    with Workbook(written, {"in_memory": True}) as book:
        for title, rows in {"model": about, **tables}.items():
            if rows:
                _add_sheet(book, title, rows)
    return written.getvalue()


def _facts(trained: Trained, name: str) -> list[tuple[str, object]]:
    return [
        ("name", name),
        ("family", trained.family.name),
        ("target", trained.outcome.column),
        ("bad", trained.outcome.bad),
        ("cutoff", trained.cutoff),
        *trained.model.summary().items(),
        *((f"params.{key}", value) for key, value in trained.recipe.params.items()),
        *((f"warning {warning.code}", warning.message) for warning in trained.warnings),
    ]


def _add_sheet(book: Any, title: str, rows: Sequence[Json]) -> None:
    sheet, bold = book.add_worksheet(title), book.add_format({"bold": True})
    plain = book.add_format()
    for column, name in enumerate(dict.fromkeys(name for row in rows for name in row)):
        _write_text(sheet, 0, column, name, bold)
        for line, row in enumerate(rows, start=1):
            value = _plain(row.get(name))
            if isinstance(value, str):
                _write_text(sheet, line, column, value, plain)
            elif value is not None:
                sheet.write(line, column, value)
    sheet.freeze_panes(1, 0)
    sheet.autofit(WIDEST_COLUMN)


def _plain(value: object) -> str | float | None:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return ", ".join(str(_plain(each)) for each in value)
    return value if value is None or isinstance(value, str | int) else to_json(value).decode()


def _write_text(sheet: Any, line: int, column: int, text: str, style: Any) -> None:
    """Never through `write`, which would make a formula of `=1+1` and a link of a URL."""
    if len(text) > LONGEST_CELL:
        text = text[: LONGEST_CELL - 1] + "…"
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup and does not escape it, but in parts.
        sheet.write_rich_string(line, column, text[:1], style, text[1:])
    else:
        sheet.write_string(line, column, text, style)
