"""A fitted naive Bayes model."""

import math
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats, Json
from cartera.core.binning import Bins
from cartera.core.calibrator import Calibrator
from cartera.core.family import Artefact, Model
from cartera.core.features import Feature
from cartera.core.grid import Grid, in_blocks
from cartera.core.odds import sigmoid

#: What e1071 puts in place of a probability, a density or a standard deviation of 0.
INSTEAD_OF_ZERO = 0.001
#: R's normal density is 0 beyond this many standard deviations, or below this logarithm.
FURTHEST_Z = math.sqrt(2 * 1073 * math.log(2))
LEAST_LOG = -1075 * math.log(2)


class Normals:
    """Each number's normal distribution among the good and among the bad."""

    def __init__(self, mean: Floats, sd: Floats) -> None:
        """Both are (2, fields). A field that has no such distributions has equal ones."""
        self.mean, self.sd = mean, sd
        self._mean, self._sd = mean[:, :, None], sd[:, :, None]
        self._peak = -np.log(self._sd) - math.log(2 * math.pi) / 2
        self._least = np.maximum(self._peak - FURTHEST_Z**2 / 2, LEAST_LOG)

    def evidence(self, columns: Floats) -> Floats:
        """(fields, rows) ln(density among the bad / density among the good)."""
        with np.errstate(over="ignore"):
            density = self._peak - np.square((columns - self._mean) / self._sd) / 2
        good, bad = np.where(density >= self._least, density, math.log(INSTEAD_OF_ZERO))
        return np.asarray(bad - good)


@dataclass(frozen=True)
class Evidence:
    """What each field's value adds to the log-odds of default."""

    grid: Grid
    #: (cells,)
    table: Floats
    #: Added to the table's entry for an amount, which is in its field's first cell.
    normals: Normals | None = None

    def terms(self, x: Floats) -> Floats:
        """(rows, fields), row-major so that each row is summed alike in any batch."""
        columns = np.ascontiguousarray(x.T)
        cells = self.grid.cells(columns)
        terms = self.table.take(cells.T)
        if self.normals:
            terms += (self.normals.evidence(columns) * (cells == self.grid.starts[:, None])).T
        return terms

    def total(self, x: Floats) -> Floats:
        """(rows,)"""
        return in_blocks(lambda block: self.terms(block).sum(axis=1), x, x.shape[1])


@dataclass(frozen=True)
class NaiveBayes(Model):
    features: tuple[Feature, ...]
    #: The book's log-odds of default.
    prior: float
    evidence: Evidence
    #: (fields,) each field's mean term in training.
    average: Floats
    calibrator: Calibrator | None

    def predict(self, x: Floats) -> Floats:
        score = self.prior + self.evidence.total(x)
        return sigmoid(self.calibrator(score) if self.calibrator else score)

    def contributions(self, x: Floats) -> Floats:
        return in_blocks(lambda block: self.evidence.terms(block) - self.average, x, x.shape[1])

    def summary(self) -> Json:
        numeric = "gaussian" if self.evidence.normals else "binned"
        return {"numeric": numeric, "calibrated": self.calibrator is not None}

    def artefact(self) -> Artefact:
        normals = self.evidence.normals
        return Artefact(
            {
                "prior": self.prior,
                "bins": [each.to_json() for each in self.evidence.grid.bins],
                "evidence": self.evidence.table.tolist(),
                "normals": normals and {"mean": normals.mean.tolist(), "sd": normals.sd.tolist()},
                "average": self.average.tolist(),
                "calibrator": self.calibrator and self.calibrator.to_json(),
            }
        )


def load(artefact: Artefact, features: tuple[Feature, ...]) -> NaiveBayes:
    stored = artefact.document
    normals, calibrator = stored["normals"], stored["calibrator"]
    evidence = Evidence(
        Grid([Bins.from_json(*pair) for pair in zip(features, stored["bins"], strict=True)]),
        np.array(stored["evidence"]),
        normals and Normals(np.array(normals["mean"]), np.array(normals["sd"])),
    )
    return NaiveBayes(
        features,
        stored["prior"],
        evidence,
        np.array(stored["average"]),
        calibrator and Calibrator.from_json(calibrator),
    )
