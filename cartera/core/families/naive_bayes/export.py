"""Naive Bayes in neutral terms, and the checks on a model that is imported."""

from typing import Annotated

from pydantic import Field

from cartera.core.errors import InvalidInput
from cartera.core.exports.checks import (
    About,
    Items,
    Moderate,
    Part,
    StoredBins,
    StoredCalibrator,
    require,
)
from cartera.core.exports.description import Formula, Lookup, Ramp, Sum
from cartera.core.families.naive_bayes.model import NaiveBayes
from cartera.core.family import Artefact


def describe(model: NaiveBayes) -> Formula:
    evidence, calibrator = model.evidence, model.calibrator
    if evidence.normals:
        message = 'Naive Bayes has SQL and PMML only with "numeric": "binned". Ask for json.'
        raise InvalidInput(message, "format")
    tables = zip(evidence.grid.bins, evidence.grid.by_field(evidence.table), strict=True)
    score = Sum(model.prior, [Lookup.of_bins(bins, table.tolist()) for bins, table in tables])
    if calibrator is None:
        return Formula(score)
    return Formula(score, [Ramp(calibrator.scores.tolist(), calibrator.log_odds.tolist())])


_Spreads = Items[Annotated[float, Field(gt=0)]]


class _Normals(Part):
    mean: tuple[Items[float], Items[float]]
    sd: tuple[_Spreads, _Spreads]


class _Stored(Part):
    prior: Moderate
    bins: Items[StoredBins]
    evidence: Items[Moderate]
    normals: _Normals | None
    average: Items[Moderate]
    calibrator: StoredCalibrator | None


def checked(artefact: Artefact, about: About) -> Artefact:
    stored = _Stored.parse(artefact.document, "model.model")
    normals = (*stored.normals.mean, *stored.normals.sd) if stored.normals else ()
    lengths = {len(stored.bins), len(stored.average), *map(len, normals)}
    require(lengths == {len(about.features)}, "it needs one table for each feature")
    cells = sum(bins.count(f) for bins, f in zip(stored.bins, about.features, strict=True))
    require(cells == len(stored.evidence), "its evidence does not match its bins")
    return Artefact(stored.model_dump())
