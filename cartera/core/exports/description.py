"""A model's PD in neutral terms, from which SQL and PMML are each written once.

A family's `export.py` has `describe(model) -> Description`.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from cartera.core.arrays import Floats
from cartera.core.binning import Bins
from cartera.core.curves import Curve
from cartera.core.features import Feature
from cartera.core.odds import logit
from cartera.core.recalibration import shifted

#: Log-odds within this have an exponential that neither overflows nor underflows.
SUREST = 700.0


@dataclass(frozen=True)
class Line:
    """slope · x, with x held within ±`limit`."""

    slope: float
    limit: float


@dataclass(frozen=True)
class Steps:
    """A value for each interval between rising edges. An edge belongs to the interval above it."""

    edges: Sequence[float]
    values: Sequence[float]


@dataclass(frozen=True)
class Ramp:
    """Straight from each knot to the next, and flat beyond the first and the last."""

    knots: Sequence[float]
    values: Sequence[float]


@dataclass(frozen=True)
class Lookup:
    """One number from one field."""

    feature: Feature
    blank: float
    #: By a category's level, or by a number's special code.
    listed: Mapping[str, float] | Mapping[float, float]
    #: For any other value. It is a constant for a category.
    otherwise: float | Line | Steps | Ramp

    @classmethod
    def of_bins(cls, bins: Bins, values: Sequence[float]) -> "Lookup":
        """`values` has an entry for each bin."""
        feature, blank = bins.feature, values[bins.blank]
        if feature.is_category:
            levels = dict(zip(feature.levels, (values[at] for at in bins.groups), strict=True))
            return cls(feature, blank, levels, values[bins.unseen])
        codes = dict(zip(feature.special, values[bins.ordinary : bins.blank], strict=True))
        return cls(feature, blank, codes, Steps(bins.edges, values[: bins.ordinary]))

    @classmethod
    def of_curve(cls, curve: Curve, values: Sequence[float]) -> "Lookup":
        """`values` is one column of the curve's."""
        feature, count = curve.feature, len(curve.knots)
        *known, blank, unseen = values
        if feature.is_category:
            levels = zip(feature.levels, known, strict=True)
            return cls(feature, blank, {k: v for k, v in levels if v != unseen}, unseen)
        codes, amounts = dict(zip(feature.special, known[count:], strict=True)), known[:count]
        is_flat = len(set(amounts)) == 1
        return cls(feature, blank, codes, amounts[0] if is_flat else Ramp(curve.knots, amounts))


@dataclass(frozen=True)
class Sum:
    intercept: float
    lookups: Sequence[Lookup]


@dataclass(frozen=True)
class Network:
    lookups: Sequence[Lookup]
    #: Each layer's (units, inputs) weights and (units,) biases. The last is one linear unit.
    layers: Sequence[tuple[Floats, Floats]]
    activation: Literal["relu", "tanh", "logistic"]


@dataclass(frozen=True)
class Rescale:
    """factor · score + offset."""

    factor: float
    offset: float


@dataclass(frozen=True)
class Clip:
    """The score, held within ±`limit`."""

    limit: float


Link = Rescale | Clip | Ramp


@dataclass(frozen=True)
class Formula:
    """A score, and the links that lead from it, in turn, to the log-odds of default."""

    score: Sum | Network
    links: Sequence[Link] = ()

    @property
    def features(self) -> list[Feature]:
        return _distinct(each.feature for each in self.score.lookups)

    def recalibrated(self, shift: float) -> "Formula":
        surest = Clip(-float(logit(np.array(0.0))))
        return replace(self, links=(*self.links, surest, Rescale(1.0, shift)))


@dataclass(frozen=True)
class Question:
    """Something that is true or false of one field. Of a blank, only `blank` is true."""

    feature: Feature
    asks: Literal["blank", "present", "below", "at_least", "among"]
    threshold: float = 0.0
    levels: Sequence[str] = ()


@dataclass(frozen=True)
class Fork:
    """A node of a tree. The first question that is true chooses a child; failing all of them,
    `otherwise` does. If that is None, as in a leaf, the applicant gets this node's PD.
    """

    id: int
    pd: float
    children: Sequence["Fork"] = ()
    #: Each with the position of the child that it chooses.
    questions: Sequence[tuple[Question, int]] = ()
    otherwise: int | None = None

    @property
    def features(self) -> list[Feature]:
        return _distinct(asked.feature for fork in self.walk() for asked, _ in fork.questions)

    def walk(self) -> Iterator["Fork"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def recalibrated(self, shift: float) -> "Fork":
        children = [child.recalibrated(shift) for child in self.children]
        return replace(self, pd=float(shifted(np.array(self.pd), shift)), children=children)


Description = Formula | Fork


def _distinct(features: Iterator[Feature]) -> list[Feature]:
    return list({feature.name: feature for feature in features}.values())
