"""Naive Bayes as R's e1071 has it: normal numbers, plain frequencies, and blanks skipped."""

import numpy as np

from cartera.core.arrays import Floats
from cartera.core.binning import Bins
from cartera.core.families.naive_bayes.model import INSTEAD_OF_ZERO, Evidence, Normals
from cartera.core.grid import Grid
from cartera.core.sample import Sample


def gaussian_evidence(sample: Sample) -> Evidence:
    """A declared code is a level of its own, and the amounts together are one more."""
    grid = Grid([Bins(f, groups=tuple(range(len(f.levels)))) for f in sample.features])
    classes = [np.flatnonzero(sample.y == outcome) for outcome in (0, 1)]
    weights = [sample.weights[rows] / sample.weights.max() for rows in classes]
    table = np.zeros(len(grid.field))
    mean, sd = np.zeros((2, len(grid.bins))), np.ones((2, len(grid.bins)))
    for field, (bins, evidence) in enumerate(zip(grid.bins, grid.by_field(table), strict=True)):
        values = [sample.x[:, field].take(rows) for rows in classes]
        cells = [bins.assign(own) for own in values]
        counts = [np.bincount(c, w, bins.count) for c, w in zip(cells, weights, strict=True)]
        good, bad = (own[: bins.blank].astype(np.float64) for own in counts)
        if not (good.any() and bad.any()):
            continue
        evidence[: bins.blank] = _log_frequencies(bad) - _log_frequencies(good)
        if not bins.feature.is_category and good[0] > 0 and bad[0] > 0:
            for outcome in (0, 1):
                is_amount = cells[outcome] == 0
                moments = _moments(values[outcome][is_amount], weights[outcome][is_amount])
                mean[outcome, field], sd[outcome, field] = moments
    return Evidence(grid, table, Normals(mean, sd))


def _log_frequencies(counts: Floats) -> Floats:
    return np.log(np.where(counts > 0, counts / counts.sum(), INSTEAD_OF_ZERO))


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """The mean and the unbiased standard deviation."""
    low, high = values.min(), values.max()
    if low == high:
        return low, INSTEAD_OF_ZERO
    # In units of the largest value, no square overflows.
    unit, shares = float(max(-low, high)), weights / weights.sum()
    scaled = values / unit
    mean = (shares * scaled).sum()
    freedom = max(1 - np.square(shares).sum(), np.finfo(np.float64).eps)
    sd = float(np.sqrt((shares * np.square(scaled - mean)).sum() / freedom)) * unit
    return mean * unit, min(sd, np.finfo(np.float64).max) or INSTEAD_OF_ZERO
