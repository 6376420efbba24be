"""How a text file separates its cells, and its rows at either end."""

import csv
import io
import re
from dataclasses import dataclass

import clevercsv

from cartera.core.tables import limits
from cartera.core.tables.layout.rows import ROWS_SEEN
from cartera.core.values import NumberStyle, parse_number, unit_in

DELIMITERS = (",", ";", "\t", "|", " ")
#: No row is longer than this.
LONGEST_ROW = 1 << 22

_SNIFFED_BYTES = 20_000
_EXCEL_HINT = re.compile(rb'"?sep=([,;|\t])"?[,;\t]*(?=[\r\n])')
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

csv.field_size_limit(max(csv.field_size_limit(), limits.MOST_BYTES - 1))


@dataclass(frozen=True)
class Record:
    """A row of text, which a quoted line break makes longer than a line."""

    cells: list[str]
    #: Where it starts and ends, in bytes.
    start: int
    end: int


def delimited(data: bytes, delimiter: str | None) -> tuple[bytes, str]:
    """The text with one delimiter between cells, and that delimiter."""
    if hint := _EXCEL_HINT.match(data):
        data, delimiter = data[hint.end() :], delimiter or hint[1].decode()
    delimiter = delimiter or _sniff(data)
    if delimiter == " ":
        data = re.sub(rb'("[^"\r\n]*")|(?<![^\r\n ]) +| +(?![^\r\n])', rb"\1", data)
    elif b'"' in data[:_SNIFFED_BYTES] and delimiter.encode() + b' "' in data[:_SNIFFED_BYTES]:
        # A quote opens a cell only right after the delimiter.
        padding = rb"(?<=" + re.escape(delimiter).encode() + rb') +(?=")'
        data = re.sub(rb'("[^"]*")|' + padding, rb"\1", data)
    return data, delimiter


def _sniff(data: bytes) -> str:
    text = data[:LONGEST_ROW].decode(errors="ignore")
    lines = [line for line in re.split(r"\r\n?|\n", text, maxsplit=60)[:60] if line.strip()]
    while len(lines) > 3 and sum(map(len, lines)) > _SNIFFED_BYTES:
        lines.pop()
    sample = "\n".join(line[:_SNIFFED_BYTES] for line in lines)
    # Spaces are in every title and label, so they count only where nothing else is on most lines.
    common = [d for d in DELIMITERS[:-1] if sum(d in line for line in lines) > len(lines) / 2]
    if len(common) > 1:
        dialect = clevercsv.Sniffer().sniff(sample, delimiters=common)
        return dialect.delimiter if dialect and dialect.delimiter in common else common[-1]
    if common and not _is_one_column_of_numbers(lines):
        return common[0]
    if common:
        return "\t"
    present = [
        d for d in DELIMITERS[:-1] if lines and d in lines[-1] and any(d in x for x in lines[:-1])
    ]
    return present[-1] if present else " " if _is_spaced(lines) else "\t"


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Whether the commas under a lone name are inside numbers."""
    return "," not in lines[0] and all(
        any(parse_number(line, NumberStyle(mark, unit_in(line))) is not None for mark in (".", ","))
        for line in lines[1:]
    )


def _is_spaced(lines: list[str]) -> bool:
    widths = [len(re.findall(r'"[^"]*"|\S+', line)) for line in lines]
    usual = max(widths, key=widths.count, default=0)
    return usual > 1 and widths.count(usual) > len(widths) / 2 and (usual > 2 or widths[0] > 1)


def records(data: bytes, start: int, delimiter: str, most: int = ROWS_SEEN) -> list[Record]:
    """Up to `most` rows, from the byte `start`."""
    lines = [
        found[0] for found, _ in zip(_LINE.finditer(data, start), range(2 * most), strict=False)
    ]
    reader = csv.reader((line.decode(errors="replace") for line in lines), delimiter=delimiter)
    found, line = [], 0
    for cells, _ in zip(reader, range(most), strict=False):
        end = start + sum(map(len, lines[line : reader.line_num]))
        found.append(Record(cells, start, end))
        start, line = end, reader.line_num
    return found


def last_records(data: bytes, start: int, delimiter: str) -> list[Record]:
    """The last rows after the byte `start`, less any that a quoted line break makes doubtful."""
    begin = max(start, len(data) - LONGEST_ROW)
    lines = data[begin:].splitlines(keepends=True)[begin > start :]
    found, end = [], len(data)
    for line in reversed(lines[-ROWS_SEEN:]):
        if line.count(b'"') % 2:
            # It stands for everything above, and is never taken for a footer.
            found.append(Record(["0", "0"], start, end))
            break
        cells = next(csv.reader(io.StringIO(line.decode(), newline=""), delimiter=delimiter), [])
        found.append(Record(cells, end - len(line), end))
        end -= len(line)
    return found[::-1]
