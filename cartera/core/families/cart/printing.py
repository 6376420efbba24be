"""The cp table laid out as R's `printcp` lays it out."""

from collections.abc import Sequence

from cartera.core.arrays import Json
from cartera.core.families.cart.cptable import PRINTED_DIGITS

HEADINGS = {
    "cp": "CP",
    "nsplit": "nsplit",
    "rel_error": "rel error",
    "xerror": "xerror",
    "xstd": "xstd",
}


def printed_table(summary: Json, title: str, risk: float) -> str:
    """`summary` is the table's JSON answer."""
    rows = summary["rows"]
    columns = [["", *map(str, range(1, len(rows) + 1))]]
    for key, heading in HEADINGS.items():
        if rows[0][key] is not None:
            columns.append([heading, *_column([row[key] for row in rows])])
    widths = [max(map(len, column)) for column in columns]
    lines = [
        " ".join([number.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
        for number, *cells in zip(*columns, strict=True)
    ]
    n, root_error = summary["n"], summary["root_error"]
    paragraphs = [
        f"{title}:",
        "Variables actually used in tree construction:\n"
        + (" ".join(summary["variables_used"]) or "none"),
        f"Root node error: {_column([risk])[0]}/{n} = {root_error:.{PRINTED_DIGITS}g}",
        f"n= {n}",
        "\n".join(lines),
        f"Served: nsplit = {summary['selected_nsplit']}",
    ]
    return "\n\n".join(paragraphs) + "\n"


def _column(values: Sequence[float]) -> list[str]:
    """One format that shows every value's significant digits: fixed, unless that is wider."""
    parts = [f"{value:.{PRINTED_DIGITS - 1}e}".split("e") for value in values]
    needed = [(len(mantissa.rstrip("0")) - 2, int(exponent)) for mantissa, exponent in parts]
    decimals = max(0, *(places - exponent for places, exponent in needed))
    fixed = [f"{value:.{decimals}f}" for value in values]
    places = max(places for places, _ in needed)
    scientific = [f"{value:.{places}e}" for value in values]
    return min(fixed, scientific, key=lambda texts: max(map(len, texts)))
