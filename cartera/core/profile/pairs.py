"""Columns that say much the same thing."""

from collections.abc import Sequence

import numpy as np

from cartera.core.arrays import Floats, Json
from cartera.core.tables.table import Column

#: A pair is listed from this rank correlation, if that is this many standard errors from 0.
STRONG, LEAST_Z = 0.7, 5
MOST_PAIRS = 100


def correlated_pairs(columns: Sequence[Column]) -> list[Json]:
    """Spearman's correlations among numbers and two-level categories, the strongest first."""
    ordered = {c.name: values for c in columns if (values := _in_order(c)) is not None}
    if len(ordered) < 2:
        return []
    names = list(ordered)
    ranks = np.array([_unit_ranks(values) for values in ordered.values()])
    present = np.array([np.count_nonzero(~np.isnan(values)) for values in ordered.values()])
    correlation = np.triu(ranks @ ranks.T, k=1)
    first, second = np.nonzero(np.abs(correlation) >= STRONG)
    strength = np.abs(correlation[first, second]).round(9)
    sure = np.flatnonzero(
        strength * np.sqrt(np.minimum(present[first], present[second])) >= LEAST_Z
    )
    listed = sure[np.argsort(-strength[sure], kind="stable")[:MOST_PAIRS]]
    return [
        {"columns": [names[a], names[b]], "correlation": round(float(correlation[a, b]), 9)}
        for a, b in zip(first[listed], second[listed], strict=True)
    ]


def _in_order(column: Column) -> Floats | None:
    if column.type == "number":
        return column.numbers()
    if column.type != "category":
        return None
    codes = column.coded()[1]
    return np.where(codes < 0, np.nan, codes) if len(np.unique(codes[codes >= 0])) == 2 else None


def _unit_ranks(values: Floats) -> Floats:
    """Ranks about their mean, scaled to length 1. A blank takes the mean, and so adds nothing."""
    present = ~np.isnan(values)
    _, place, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    ranks = np.zeros(len(values))
    ranks[present] = (np.cumsum(counts) - counts / 2 - len(place) / 2)[place]
    return np.asarray(ranks / (np.sqrt(np.sum(ranks**2)) or 1))
