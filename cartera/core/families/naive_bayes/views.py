"""The analyses of a naive Bayes model."""

import math
from collections.abc import Iterator
from typing import cast

import numpy as np

from cartera.core.arrays import Json
from cartera.core.families.naive_bayes.model import NaiveBayes
from cartera.core.sample import Sample
from cartera.core.schema import Strict
from cartera.core.study import Study
from cartera.core.views import View


def tables(study: Study, query: Strict) -> View:
    model = cast(NaiveBayes, study.trained.model)
    rows = [
        row
        for field in range(len(model.features))
        for row in _field_rows(model, field, study.split.train)
    ]
    return View({"prior_log_odds": model.prior, "rows": rows}, rows)


def _field_rows(model: NaiveBayes, field: int, sample: Sample) -> Iterator[Json]:
    """A row for each bin that training filled."""
    grid, normals = model.evidence.grid, model.evidence.normals
    bins = grid.bins[field]
    assigned = bins.assign(sample.x[:, field])
    sizes = np.bincount(assigned, minlength=bins.count)
    good, bad = (
        np.bincount(assigned, weights, bins.count) / weights.sum()
        for weights in (sample.weights * (1 - sample.y), sample.weights * sample.y)
    )
    labels = bins.labels()
    for at in np.flatnonzero(sizes):
        row = {
            "feature": bins.feature.name,
            "bin": labels[at],
            "n": int(sizes[at]),
            "share_of_good": float(good[at]),
            "share_of_bad": float(bad[at]),
            "evidence": float(model.evidence.table[grid.starts[field] + at]),
        }
        if normals:
            is_amount = at == 0 and not bins.feature.is_category and good[0] > 0 and bad[0] > 0
            for outcome, name in enumerate(("good", "bad")):
                row[f"mean_{name}"] = normals.mean[outcome, field] if is_amount else math.nan
                row[f"sd_{name}"] = normals.sd[outcome, field] if is_amount else math.nan
        yield row
