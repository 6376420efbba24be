"""How far a workbook's sheets reach, measured before any is loaded.

A sheet is loaded as a full rectangle, so one cell in a far corner could take all memory.
"""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from xml.parsers import expat

from cartera.core.errors import TooLarge
from cartera.core.tables import limits
from cartera.core.tables.formats.archives import BLOCK
from cartera.core.tables.formats.damage import reading

_FILLED_CELL = re.compile(rb"""c\s(?:[^<>]*?\s)?r=["']([A-Z]+)([0-9]+)["'][^<>]*(?<!/)>""")


def require_sheets_within_limits(archive: zipfile.ZipFile) -> None:
    for part in archive.infolist():
        with reading("workbook"), archive.open(part) as content:
            blocks = iter(partial(content.read, BLOCK), b"")
            if part.filename == "content.xml":
                _OpenDocument().measure(blocks)
            elif "worksheets/" in part.filename:
                _measure_excel(blocks)
            # Reading a part to its end shows that it is no larger than it claims.
            for _ in blocks:
                pass


def require_area(rows: int, columns: int) -> None:
    if rows * columns > limits.MOST_SHEET_CELLS:
        raise TooLarge(
            f"A sheet spans {rows:,} rows and {columns:,} columns; the limit is "
            f"{limits.MOST_SHEET_CELLS:,} cells. Remove stray cells, or save it as CSV."
        )


def _measure_excel(blocks: Iterator[bytes]) -> None:
    """Each cell names its own place, as in `XFD1048576`."""
    rows, columns, rest = 0, 0, b""
    for block in blocks:
        if cells := _FILLED_CELL.findall(rest + block):
            letters, numbers = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column_number, letters))
            require_area(rows, columns)
        rest = block[-200:]


def _column_number(letters: bytes) -> int:
    return int(sum(26**at * (code - ord("A") + 1) for at, code in enumerate(reversed(letters))))


class _OpenDocument:
    """Rows and cells say how often they repeat. All sheets are loaded at once, so they add up."""

    def __init__(self) -> None:
        self._last_filled = self._row = self._column = self._widest = 0

    def measure(self, blocks: Iterator[bytes]) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._enter
        for block in blocks:
            parser.Parse(block)

    def _enter(self, tag: str, about: dict[str, str]) -> None:
        if tag == "table:table":
            self._row = self._last_filled
        elif tag == "table:table-row":
            self._row += int(about.get("table:number-rows-repeated", 1))
            self._column = 0
        elif tag.endswith("table-cell"):
            self._column += int(about.get("table:number-columns-repeated", 1))
            if "office:value-type" in about or "office:value" in about:
                self._last_filled, self._widest = self._row, max(self._widest, self._column)
                require_area(self._row, self._widest)
