"""The description of one column."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cartera.core.arrays import Floats, Json
from cartera.core.binning import Bins, even_bins
from cartera.core.coding import code_column, learn_feature
from cartera.core.features import Feature
from cartera.core.profile import amounts
from cartera.core.profile.evidence import Target
from cartera.core.profile.query import ProfileQuery
from cartera.core.tables.table import Column

#: Every column has all of these; what does not apply to it stays None.
_PARTS = (
    *("distinct", "distribution", "outliers", "histogram", "suspected_codes"),
    *("bins", "iv", "strength", "association", "leak"),
)


def describe(column: Column, target: Target | None, query: ProfileQuery) -> Json:
    if column.missing == len(column.values):
        found: Json = {"distinct": 0}
    elif column.type == "number":
        # Sums of values near the largest float overflow, and are reported as null.
        with np.errstate(over="ignore", invalid="ignore"):
            found = _number(column, target, query)
    elif column.type == "category":
        found = _category(column, target, query.bins)
    elif column.type == "date":
        found = _date(column, target, query.bins)
    else:
        found = {"distinct": pc.count_distinct(column.values).as_py()}
    return dict.fromkeys(_PARTS) | found


def _number(column: Column, target: Target | None, query: ProfileQuery) -> Json:
    values = column.numbers()
    present = np.sort(values)[: len(values) - column.missing]
    declared = tuple(code for code in sorted(set(query.special_values)) if code in present)
    ordered = present[~np.isin(present, declared)] if declared else present
    median = float(present[len(present) // 2])
    feature = Feature(column.name, "number", median, special=declared)
    found = _binned(even_bins(feature, present, query.bins), values, target)
    found["distinct"] = 1 + int(np.count_nonzero(present[1:] != present[:-1]))
    if len(ordered) == 0:
        return found
    return found | {
        "distribution": amounts.distribution(ordered),
        "outliers": amounts.outliers(ordered),
        "histogram": amounts.histogram(ordered),
        "suspected_codes": [_code(x, values, target) for x in amounts.suspected_codes(ordered)],
    }


def _code(code: float, values: Floats, target: Target | None) -> Json:
    rows = np.flatnonzero(values == code)
    return {"value": code, "n": len(rows), "bad_rate": target and target.bad_rate_among(rows)}


def _category(column: Column, target: Target | None, most_bins: int) -> Json:
    feature = learn_feature(column, np.arange(len(column.values)))
    if feature is None:
        return {"distinct": 1, "bins": [{"bin": column.values[0].as_py(), "n": len(column.values)}]}
    values = code_column(feature, column)
    bins = even_bins(feature, values, most_bins)
    labels = bins.labels()
    if len(feature.levels) > most_bins:
        labels[bins.ordinary - 1] = f"{len(feature.levels) - most_bins + 1:,} other levels"
    return {"distinct": len(feature.levels)} | _binned(bins, values, target, labels)


def _date(column: Column, target: Target | None, most_bins: int) -> Json:
    """Dates are binned by day, as vintages. No fit uses one, so none is called a leak."""
    days = column.values.cast(pa.date32(), safe=False).cast(pa.int32()).cast(pa.float64())
    values = replace(column, values=days).numbers()
    bins = even_bins(Feature(column.name, "number", 0), values, most_bins)
    first, last = np.nanmin(values), np.nanmax(values)
    starts = [f"from {_day(start)}" for start in (first, *bins.edges)]
    return _counted(bins, values, target, [*starts, *bins.labels()[bins.ordinary :]]) | {
        "distinct": pc.count_distinct(column.values).as_py(),
        "distribution": {"min": _day(first), "max": _day(last)},
    }


def _day(days: float) -> str:
    return str(np.datetime64(int(days), "D"))


def _binned(
    bins: Bins, values: Floats, target: Target | None, labels: list[str] | None = None
) -> Json:
    leak = target and target.leak(bins.feature, values)
    return _counted(bins, values, target, labels or bins.labels()) | {"leak": leak}


def _counted(bins: Bins, values: Floats, target: Target | None, labels: list[str]) -> Json:
    assigned = bins.assign(values)
    if target:
        return target.evidence(assigned, labels)
    sizes = np.bincount(assigned, minlength=len(labels)).tolist()
    return {"bins": [{"bin": label, "n": n} for label, n in zip(labels, sizes, strict=True) if n]}
