"""Finding the totals and remarks below the data."""

import re
from collections.abc import Sequence

from cartera.core.tables.layout.rows import (
    Row,
    cell_in,
    filled,
    has_value,
    kind_of,
    mostly_values,
    shown,
)
from cartera.core.tables.options import ReadOptions
from cartera.core.values import fold

_TOTAL = re.compile(r"((grand?|sub) ?)?(totals?|totales|sum|suma)( general)?:?")
_REMARK = re.compile(
    r"#|\*|\(?\d+ (rows?|records|filas|registros)\b"
    r"|(totals?|totales|source|fuente|notes?|notas?|page|página|end of|fin del?"
    r"|generated|generado|exported|exportado|printed)\b"
)


def find_footer(rows: Sequence[Row], options: ReadOptions) -> tuple[int, list[str]]:
    """Where the data ends among a file's last rows, and a note of what follows it."""
    used = [at for at, row in enumerate(rows) if filled(row)]
    kept = len(used) - (options.footer or 0)
    while options.footer is None and kept > 1 and _is_footer(rows, used[:kept]):
        kept -= 1
    end = used[kept - 1] + 1 if kept > 0 else 0
    skipped = [shown(row) for row in rows[end:] if filled(row)]
    return end, [f"Skipped below the table: {'; '.join(skipped[:5])}."] if skipped else []


def _is_footer(rows: Sequence[Row], used: list[int]) -> bool:
    """Whether the last of the `used` rows is a total or a remark."""
    last, above = rows[used[-1]], [rows[at] for at in used[:-1]]
    cells = filled(last)
    column, first = [cell.strip() for cell in last].index(cells[0]), fold(cells[0])
    alike = sum(fold(cell_in(row, column)) == first for row in above)
    if alike or kind_of(first) != "word":
        return False
    usual = max(len(filled(row)) for row in above)
    if _TOTAL.fullmatch(first):
        return usual > 1
    if len(cells) > usual / 2:
        return False
    # A name among names, with a number beside it, is an applicant of whom little is known.
    is_caption = first.endswith(":") or first.startswith("total") or mostly_values(above, column)
    if has_value(last) and not is_caption:
        return False
    sparse = 1 + next(at for at, row in enumerate(reversed(above)) if len(filled(row)) > usual / 2)
    apart = used[-1] - used[-sparse - 1] > sparse and len(used) > 2 and used[1] - used[0] == 1
    sentence = (
        len(cells) == 1
        and len(first.split()) >= 3
        and (len(last) == 1 or mostly_values(above, column))
    )
    return bool(_REMARK.match(first)) or apart or sentence
