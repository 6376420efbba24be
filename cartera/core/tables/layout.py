"""Where the data is in a sheet or a text file: under a title and a header, above a footer."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from cartera.core.arrays import Bools
from cartera.core.errors import InvalidInput, listed, quoted
from cartera.core.tables.dates import looks_like_date
from cartera.core.tables.grid import Cells, Grid, flags
from cartera.core.tables.options import ReadOptions
from cartera.core.values import NUMBER_BLANKS, NumberStyle, fold, parse_number, unit_in

Row = Sequence[str]

#: How many rows at each end of a file are looked at.
ROWS_SEEN = 250
#: How many of a row's cells are enough to tell names from data.
_COLUMNS_SEEN = 60

_TOTAL = re.compile(r"((grand?|sub) ?)?(totals?|totales|sum|suma)( general)?:?")
_REMARK = re.compile(
    r"#|\*|\(?\d+ (rows?|records|filas|registros)\b"
    r"|(totals?|totales|source|fuente|notes?|notas?|page|página|end of|fin del?"
    r"|generated|generado|exported|exportado|printed)\b"
)


@dataclass(frozen=True)
class Header:
    #: The position of the row of names, if there is one.
    row: int | None
    names: Row
    #: The position of the first row that may hold data.
    data: int
    notes: Sequence[str]


def filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def find_header(rows: Sequence[Row], options: ReadOptions, known: Collection[str] = ()) -> Header:
    """The names, from a file's first rows. `known` are folded names that the caller expects."""
    used = [at for at, row in enumerate(rows) if filled(row)]
    if not used:
        raise InvalidInput("The file is empty.", "file")
    if type(options.header) is int:
        if options.header - 1 not in used:
            raise InvalidInput(f"Row {options.header} of the file is empty.", "options.header")
        return _header_at(rows, options.header - 1, options.header)
    if options.header is False:
        return _header_at(rows, None, _below_title(rows, used)[0])
    matches = [len(set(map(fold, rows[at])).intersection(known)) for at in used] if known else [0]
    if max(matches):
        at = used[matches.index(max(matches))]
        return _header_at(rows, at, at + 1)
    return _guess_header(rows, _below_title(rows, used), must=options.header is True)


def _below_title(rows: Sequence[Row], used: list[int]) -> list[int]:
    """The rows from the first that is about as full as the table's."""
    counts = [len(filled(rows[at])) for at in used]
    usual = sorted(counts)[len(counts) * 3 // 4]
    start = next(at for at, count in enumerate(counts) if count > usual / 2)
    # A block of lines such as "Branch: 12" can be as full as a narrow table, but stands apart.
    for at in range(start + 1, min(len(used), start + 20)):
        if (
            used[at] - used[at - 1] > 1
            and max(counts[:at]) < counts[at]
            and not _has_value(rows[used[at]])
        ):
            return used[at:]
    return used[start:]


def _guess_header(rows: Sequence[Row], used: list[int], must: bool) -> Header:
    """A header has words where the rows below have numbers or dates, and they do not recur."""
    top, below = rows[used[0]], [rows[at] for at in used[1:60]]
    typed = [at for at in range(min(len(top), _COLUMNS_SEEN)) if _mostly_values(below, at)]
    if not must and _is_data(top, below, typed):
        header = _header_at(rows, None, used[0])
        note = 'No row looks like a header, so the columns are numbered. If one is, set "header".'
        return replace(header, notes=[*header.notes, note])
    if len(below) > 1 and _is_second_header(below[0], below[1:], typed):
        return _two_headers(rows, used[0], used[1])
    return _header_at(rows, used[0], used[0] + 1)


def _is_data(row: Row, below: Sequence[Row], typed: list[int]) -> bool:
    kinds = Counter(_kind(row[at]) for at in typed)
    recurring = _recurring(row, below)
    if not typed:
        return recurring > len(filled(row)) / 2 or (not below and all(map(_is_value, filled(row))))
    years = [int(row[at]) for at in typed if re.fullmatch(r"\s*[0-9]{1,4}\s*", row[at])]
    numbered = (
        len(years) > 1
        and set(np.diff(years)) == {1}
        and (years[0] > 1900 or years == list(range(len(row))))
    )
    if numbered and (not recurring or years[0] == 0):
        return False
    return kinds["value"] > 0 and (
        kinds["word"] == 0 or (kinds["value"] > 2 * kinds["word"] and recurring > 0)
    )


def _is_second_header(row: Row, below: Sequence[Row], typed: list[int]) -> bool:
    words = [at for at in typed if _kind(_cell(row, at)) == "word"]
    slips = any(sum(map(str.isdigit, row[at])) > len(row[at]) / 2 for at in words)
    return len(words) >= 2 and not slips and not _has_value(row) and not _recurring(row, below)


def _two_headers(rows: Sequence[Row], upper: int, lower: int) -> Header:
    """The lower row names the columns, unless it holds units or needs the upper to tell them apart."""
    width = max(len(rows[upper]), len(rows[lower]))
    above, names = ([_cell(rows[row], at) for at in range(width)] for row in (upper, lower))
    if _are_names(above) and (not _are_names(names) or any(map(_is_unit, names))):
        header = _header_at(rows, upper, lower + 1)
        return replace(header, notes=[*header.notes, f"Skipped under the header: {_shown(names)}."])
    header = _header_at(rows, lower, lower + 1)
    return replace(header, names=_qualified(names, above))


def _qualified(names: Row, above: Row) -> list[str]:
    """Blank and repeated names, completed from the groups above them."""
    counts, group, whole = Counter(names), "", []
    for name, upper in zip(names, above, strict=True):
        group = upper or group
        whole.append(f"{group} {name}" if name and counts[name] > 1 else name or upper)
    return whole


def _header_at(rows: Sequence[Row], at: int | None, data: int) -> Header:
    title = [_shown(row) for row in rows[: data if at is None else at] if filled(row)]
    notes = [f"Skipped above the table: {'; '.join(title[:5])}."] if title else []
    if at is None:
        return Header(None, (), data, notes)
    names = rows[at]
    if (
        at
        and _has_gaps(names)
        and len(filled(rows[at - 1])) > 1
        and len(rows[at - 1]) == len(names)
    ):
        names = _qualified([*map(str.strip, names)], [*map(str.strip, rows[at - 1])])
    return Header(at, names, data, notes)


def find_footer(rows: Sequence[Row], options: ReadOptions) -> tuple[int, list[str]]:
    """Where the data ends among a file's last rows, and a note of what follows it."""
    used = [at for at, row in enumerate(rows) if filled(row)]
    kept = len(used) - (options.footer or 0)
    while options.footer is None and kept > 1 and _is_footer(rows, used[:kept]):
        kept -= 1
    end = used[kept - 1] + 1 if kept > 0 else 0
    skipped = [_shown(row) for row in rows[end:] if filled(row)]
    return end, [f"Skipped below the table: {'; '.join(skipped[:5])}."] if skipped else []


def _is_footer(rows: Sequence[Row], used: list[int]) -> bool:
    """Whether the last of the `used` rows is a total or a remark."""
    last, above = rows[used[-1]], [rows[at] for at in used[:-1]]
    cells = filled(last)
    column, first = [cell.strip() for cell in last].index(cells[0]), fold(cells[0])
    alike = sum(fold(_cell(row, column)) == first for row in above)
    if alike or _kind(first) != "word":
        return False
    usual = max(len(filled(row)) for row in above)
    if _TOTAL.fullmatch(first):
        return usual > 1
    if len(cells) > usual / 2:
        return False
    sparse = 1 + next(at for at, row in enumerate(reversed(above)) if len(filled(row)) > usual / 2)
    apart = used[-1] - used[-sparse - 1] > sparse and len(used) > 2 and used[1] - used[0] == 1
    sentence = (
        len(cells) == 1
        and len(first.split()) >= 3
        and (len(last) == 1 or _mostly_values(above, column))
    )
    return bool(_REMARK.match(first)) or apart or sentence


def column_names(header: Row, columns: Sequence[Cells]) -> tuple[list[Cells], list[str]]:
    """The columns under their trimmed names, less those with neither a name nor a value."""
    names = [_cell(header, at) for at in range(len(columns))]
    kept, notes = [], []
    for at, (name, cells) in enumerate(zip(names, columns, strict=True)):
        if not name and not _has_text(cells).any():
            notes.append("Empty columns without a name are skipped.")
            continue
        if not name and filled(header) and not kept and "index" not in names and _is_index(cells):
            name = "index"
            notes.append('The first column has no name, and is taken as an "index" of the rows.')
        elif not name:
            name = f"column_{at + 1}"
            notes += [f"Column {at + 1} has no name, and is called {quoted(name)}."] * bool(
                filled(header)
            )
        kept.append(replace(cells, name=name))
    return kept, list(dict.fromkeys(notes))[:20]


def tidy_grid(
    header: Header,
    columns: Sequence[Cells],
    notes: Sequence[str],
    place: Callable[[int], str],
    broken: Mapping[int, str],
) -> Grid:
    """The body of a sheet or a text file, without its empty rows and repeated headers."""
    empty = _rows_where_all(columns, lambda _, cells: ~_has_text(cells))
    repeated = np.zeros_like(empty)
    if len(filled(header.names)) > 1:
        repeated = _rows_where_all(
            columns, lambda at, cells: _equal(cells, header.names[at : at + 1])
        )
    empty[list(broken)] = False
    notes = [*header.notes, *notes]
    for skipped, what in ((empty, "Empty rows"), (repeated, "Rows that repeat the header")):
        if skipped.any():
            notes.append(
                f"{what} are skipped: {skipped.sum()}, first {place(int(skipped.argmax()))}."
            )
    kept = np.flatnonzero(~(empty | repeated))
    if len(kept) < len(empty):
        columns = [
            Cells(c.name, c.values.take(kept), None if c.stored is None else c.stored[kept])
            for c in columns
        ]
    named, said = column_names(header.names, columns)
    moved = {int(kept.searchsorted(row)): why for row, why in broken.items()}
    return Grid(named, [*notes, *said], lambda row: place(int(kept[row])), moved)


def _rows_where_all(columns: Sequence[Cells], test: Callable[[int, Cells], Bools]) -> Bools:
    rows = np.ones(len(columns[0].values), dtype=np.bool_)
    for at, cells in enumerate(columns):
        if not rows.any():
            break
        rows &= test(at, cells)
    return rows


def _has_text(cells: Cells) -> Bools:
    return flags(
        pc.invert(pc.utf8_is_space(cells.values)) if cells.is_text else cells.values.is_valid()
    )


def _equal(cells: Cells, name: Row) -> Bools:
    if not filled(name):
        return ~_has_text(cells)
    if not cells.is_text:
        return np.zeros(len(cells.values), dtype=np.bool_)
    return flags(pc.equal(cells.values, name[0]))


def _is_index(cells: Cells) -> bool:
    return bool(len(pc.unique(cells.values)) > 0.5 * len(cells.values))


def _cell(row: Row, at: int) -> str:
    return row[at].strip() if at < len(row) else ""


@lru_cache(maxsize=4096)
def _kind(cell: str) -> str:
    if fold(cell) in NUMBER_BLANKS:
        return "blank"
    styles = (NumberStyle(".", unit_in(cell)), NumberStyle(",", unit_in(cell)))
    is_number = any(parse_number(cell, style) is not None for style in styles)
    return "value" if re.search("[0-9]", cell) and (is_number or looks_like_date(cell)) else "word"


def _is_value(cell: str) -> bool:
    return _kind(cell) == "value"


def _has_value(row: Row) -> bool:
    return any(map(_is_value, row[:_COLUMNS_SEEN]))


def _mostly_values(rows: Sequence[Row], column: int) -> bool:
    kinds = Counter(_kind(_cell(row, column)) for row in rows[:60])
    return kinds["value"] > kinds["word"]


def _recurring(row: Row, below: Sequence[Row]) -> int:
    """How many of a row's cells come again in their own columns, in rows that differ from it."""
    others = [other for other in below if other != row]
    cells = ((at, cell.strip()) for at, cell in enumerate(row[:_COLUMNS_SEEN]) if cell.strip())
    return sum(any(_cell(other, at) == cell for other in others) for at, cell in cells)


def _has_gaps(names: Row) -> bool:
    return len(set(filled(names))) < len(names)


def _are_names(row: Row) -> bool:
    return not _has_gaps(row[1:])


def _is_unit(cell: str) -> bool:
    return bool(cell) and (cell == unit_in(cell) or cell[0] in "([")


def _shown(row: Row) -> str:
    return listed(filled(row)[:3])
