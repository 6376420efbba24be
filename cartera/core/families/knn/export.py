"""The checks on a nearest-neighbours model that is imported. It has no formula to describe."""

from typing import Annotated, NoReturn

import numpy as np
from pydantic import Field

from cartera.core.errors import InvalidInput
from cartera.core.exports.checks import (
    LARGEST,
    MOST_CELLS,
    About,
    Count,
    Items,
    Part,
    Share,
    StoredCalibrator,
    StoredCurve,
    array_in,
    between,
    inputs_of,
    require,
)
from cartera.core.families.knn.model import NearestNeighbours
from cartera.core.families.knn.neighbours import RADIUS
from cartera.core.family import Artefact


def describe(model: NearestNeighbours) -> NoReturn:
    message = "A knn model is a search among past loans, so it has no SQL or PMML. Ask for json."
    raise InvalidInput(message, "format")


class _Trial(Part):
    k: Count
    auc: Share | None
    brier: Share | None


class _Stored(Part):
    curves: Items[StoredCurve]
    k: Annotated[Count, Field(ge=1)]
    nearest: Annotated[Count, Field(ge=1)]
    calibrator: StoredCalibrator | None
    trials: Annotated[Items[_Trial], Field(max_length=100)]


def checked(artefact: Artefact, about: About) -> Artefact:
    stored, fields = _Stored.parse(artefact.document, "model.model"), len(about.features)
    require(set(inputs_of(stored.curves, about.features, RADIUS)) == {2}, "a field lacks an axis")
    require(2 * fields**2 <= MOST_CELLS, "it has too many features")
    points = array_in(artefact, "points", np.int16, None, 2 * fields + 1)
    require(stored.nearest <= len(points), "it has fewer points than it asks")

    # Beyond the radius, a distance would depend on the order in which it is summed.
    reach = np.array([np.abs(curve.values).max(axis=0) for curve in stored.curves])
    furthest = np.square(reach).sum() + reach[:, 0].sum() ** 2
    lengths = np.einsum("pa,pa->p", points, points, dtype=np.int64)
    require(max(furthest, lengths.max()) <= RADIUS**2, "a loan lies outside its space")

    good, bad = (array_in(artefact, name, float, len(points)) for name in ("good", "bad"))
    has_loans = between(np.array([good, bad]), 0, LARGEST**2) and (good + bad).all()
    require(has_loans, "a point holds no loan")
    return Artefact(stored.model_dump(), {"points": points, "good": good, "bad": bad})
