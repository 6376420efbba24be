"""From a table's columns to features and their coded values."""

import sys
from collections.abc import Sequence

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.errors import InvalidInput, quoted
from cartera.core.features import Feature
from cartera.core.tables.table import Column
from cartera.core.threads import in_parallel

MANY_LEVELS = 20
OFTEN_NEW = 0.001
#: The range of this many values is widened twice as far as that of very many.
FEW_VALUES = 50


def learn_feature(column: Column, rows: Ints, special: Sequence[float] = ()) -> Feature | None:
    """What these rows show of a column; None if they all hold the same."""
    if column.type == "number":
        return _learn_number(column, column.numbers().take(rows), special)
    labels, codes = column.coded()
    blanks, *sizes = np.bincount(codes[rows] + 1, minlength=len(labels) + 1)
    seen = np.flatnonzero(sizes)
    if len(seen) + (blanks > 0) < 2:
        return None
    commonest = float(np.argmax(np.take(sizes, seen)))
    levels = tuple(labels[position] for position in seen)
    # Good and Turing: the share of levels seen once is the chance that the next row's is new.
    # One more is counted, since a small book may have none by luck.
    is_open = len(levels) > MANY_LEVELS and (sizes.count(1) + 1) / len(rows) > OFTEN_NEW
    return Feature(column.name, "category", commonest, bool(blanks), levels, is_open=is_open)


def _learn_number(column: Column, values: Floats, special: Sequence[float]) -> Feature | None:
    values.sort()
    present = values[: values.searchsorted(np.nan)]
    has_blanks = len(present) < len(values)
    if len(present) == 0 or (present[0] == present[-1] and not has_blanks):
        return None
    codes = tuple(code for code in special if code in present)
    amounts = present[~np.isin(present, codes)] if codes else present
    amounts = amounts if len(amounts) else present
    least, median, greatest = amounts[[0, len(amounts) // 2, -1]].tolist()
    is_flag = (least, greatest) == (0, 1) and amounts[amounts.searchsorted(0, side="right")] == 1
    low, high = (0.0, 1.0) if is_flag else _plausible_range(least, median, greatest, len(amounts))
    return Feature(
        column.name, "number", median, has_blanks, (), low, high, codes, column.style, bool(is_flag)
    )


def _plausible_range(
    least: float, median: float, greatest: float, count: int
) -> tuple[float, float]:
    """Training's range, widened at each end by as far as that end is from the median.

    Toward zero the distance is a ratio, so that 0, the usual filler for "unknown", stays out of
    a field that was always positive.
    """
    if greatest < 0:
        low, high = _plausible_range(-greatest, -median, -least, count)
        return -high, -low
    half, doubt = (greatest / 2 - least / 2) or greatest, 1 + FEW_VALUES / count
    low = least - doubt * max(median - least, half)
    high = greatest + doubt * max(greatest - median, half)
    if least >= 0:
        low = max(low, least * min(least / (median or 1), 0.5) ** doubt)
    return max(low, -sys.float_info.max), min(high, sys.float_info.max)


def code_column(feature: Feature, column: Column) -> Floats:
    """(rows,) a column's values, coded as `feature`."""
    if column.type == "number" and not feature.is_category:
        return column.numbers()
    labels, codes = column.coded()
    values = [feature.code(label) for label in labels]
    if None in values:
        stray = quoted(labels[values.index(None)])
        raise InvalidInput(f"{quoted(feature.name)} holds {stray}, not a number.", feature.name)
    return np.array([*values, np.nan])[codes]


def code_rows(features: Sequence[Feature], columns: Sequence[Column], rows: Ints) -> Floats:
    """(rows, features), column-major."""
    x = np.empty((len(rows), len(features)), order="F")

    def fill(at: int) -> None:
        code_column(features[at], columns[at]).take(rows, out=x[:, at], mode="clip")

    in_parallel(fill, range(len(features)), len(rows))
    return x
