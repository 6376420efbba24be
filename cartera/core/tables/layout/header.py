"""Finding the names of the columns, below any title."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cartera.core.errors import InvalidInput
from cartera.core.tables.layout.rows import (
    COLUMNS_SEEN,
    Row,
    cell_in,
    filled,
    has_value,
    is_value,
    kind_of,
    mostly_values,
    shown,
)
from cartera.core.tables.options import ReadOptions
from cartera.core.values import fold, unit_in


@dataclass(frozen=True)
class Header:
    #: The position of the row of names, if there is one.
    row: int | None
    names: Row
    #: The position of the first row that may hold data.
    data: int
    notes: Sequence[str]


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
        return _header_at(rows, None, _first_data(rows, _below_title(rows, used)[0]))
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
    # Lines such as "Branch: 12" can be nearly as full as a narrow table's.
    for at in range(start + 1, min(len(used) - 1, start + 20)):
        row, following = rows[used[at]], rows[used[at + 1]]
        apart = used[at] - used[at - 1] > 1
        wider = len(following) == len(row) > max(len(rows[above]) for above in used[:at])
        is_header = max(counts[:at]) < counts[at] and not has_value(row)
        if is_header and (apart or (wider and has_value(following))):
            return used[at:]
    return used[start:]


def _first_data(rows: Sequence[Row], first: int) -> int:
    """Without a header, a thin row with a number is data too, and no title."""
    while first and len(rows[first - 1]) == len(rows[first]) and has_value(rows[first - 1]):
        first -= 1
    return first


def _guess_header(rows: Sequence[Row], used: list[int], must: bool) -> Header:
    """A header has words where the rows below have numbers or dates, and they do not recur."""
    top, below = rows[used[0]], [rows[at] for at in used[1:60]]
    typed = [at for at in range(min(len(top), COLUMNS_SEEN)) if mostly_values(below, at)]
    if not must and _is_data(top, below, typed):
        header = _header_at(rows, None, _first_data(rows, used[0]))
        note = 'No row looks like a header, so the columns are numbered. If one is, set "header".'
        return replace(header, notes=[*header.notes, note])
    if len(below) > 1 and _is_second_header(below[0], below[1:], typed):
        return _two_headers(rows, used[0], used[1])
    return _header_at(rows, used[0], used[0] + 1)


def _is_data(row: Row, below: Sequence[Row], typed: list[int]) -> bool:
    kinds = Counter(kind_of(row[at]) for at in typed)
    recurring = _recurring(row, below)
    if not typed:
        return recurring > len(filled(row)) / 2 or (not below and all(map(is_value, filled(row))))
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
    words = [at for at in typed if kind_of(cell_in(row, at)) == "word"]
    slips = any(sum(map(str.isdigit, row[at])) > len(row[at]) / 2 for at in words)
    return (
        (len(words) >= 2 or any(_is_unit(row[at].strip()) for at in words))
        and not slips
        and not has_value(row)
        and not _recurring(row, below)
    )


def _two_headers(rows: Sequence[Row], upper: int, lower: int) -> Header:
    """The lower row names the columns, unless it holds units or is no full set of names."""
    width = max(len(rows[upper]), len(rows[lower]))
    above, names = ([cell_in(rows[row], at) for at in range(width)] for row in (upper, lower))
    if _are_names(above) and (not _are_names(names) or any(map(_is_unit, names))):
        header = _header_at(rows, upper, lower + 1)
        return replace(header, notes=[*header.notes, f"Skipped under the header: {shown(names)}."])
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
    title = [shown(row) for row in rows[: data if at is None else at] if filled(row)]
    notes = [f"Skipped above the table: {'; '.join(title[:5])}."] if title else []
    if at is None:
        return Header(None, (), data, notes)
    if data < len(rows) and re.fullmatch(r"[-=+ ]+", "".join(filled(rows[data]))):
        notes.append(f"Skipped under the header: {shown(rows[data])}.")
        data += 1
    names = rows[at]
    if (
        at
        and _has_gaps(names)
        and len(filled(rows[at - 1])) > 1
        and len(rows[at - 1]) == len(names)
    ):
        names = _qualified([*map(str.strip, names)], [*map(str.strip, rows[at - 1])])
    return Header(at, names, data, notes)


def _recurring(row: Row, below: Sequence[Row]) -> int:
    """How many of a row's cells come again in their own columns, in rows that differ from it."""
    others = [other for other in below if other != row]
    cells = ((at, cell.strip()) for at, cell in enumerate(row[:COLUMNS_SEEN]) if cell.strip())
    return sum(any(cell_in(other, at) == cell for other in others) for at, cell in cells)


def _has_gaps(names: Row) -> bool:
    return len(set(filled(names))) < len(names)


def _are_names(row: Row) -> bool:
    return not _has_gaps(row[1:])


def _is_unit(cell: str) -> bool:
    return bool(cell) and (cell == unit_in(cell) or cell[0] in "([")
