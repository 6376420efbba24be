"""What a family uses to check an artefact that came from outside.

A family's `export.py` has `checked(artefact, about) -> Artefact`. What it lets through
must load in bounded time and memory, and give every applicant a PD from 0 to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, ValidationError, model_validator

from cartera.core.binning import Bins
from cartera.core.errors import InvalidInput, quoted
from cartera.core.family import Artefact, Params
from cartera.core.features import Feature
from cartera.core.sample import Outcome
from cartera.core.schema import Strict, invalid_input

#: No sum or product of a few numbers within this overflows.
LARGEST = 1e100
#: The most numbers in any table that a model works out from what it stores.
MOST_CELLS = 20_000_000
MOST_EDGES = 1000
_MOST_FAULTS = 1000

T = TypeVar("T")


def _rising(values: list[float]) -> list[float]:
    if any(a >= b for a, b in pairwise(values)):
        raise ValueError("Each must be above the one before")
    return values


Items = Annotated[list[T], Field(fail_fast=True)]
Moderate = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=2**40)]
Edges = Annotated[Items[float], Field(max_length=MOST_EDGES), AfterValidator(_rising)]


@dataclass(frozen=True)
class About:
    """What a file says of its model, already checked."""

    features: tuple[Feature, ...]
    outcome: Outcome
    params: Params


class Part(Strict):
    """A piece of an imported file."""

    @classmethod
    def parse(cls, given: object, within: str = "") -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            require(error.error_count() <= _MOST_FAULTS, "too much of it is wrong to list")
            raise invalid_input(error.errors(), within) from None


def require(holds: object, fault: str) -> None:
    if not holds:
        raise InvalidInput(f"The model is damaged: {fault}.", "model")


def array_in(
    artefact: Artefact, name: str, dtype: Any, *shape: int | None, most: float = np.inf
) -> NDArray[Any]:
    """An array of this type and shape, in which None is any length, with values within ±`most`."""
    require(name in artefact.arrays, f"it has no array {quoted(name)}")
    array = artefact.arrays[name]
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    require(fits and np.can_cast(array.dtype, dtype), f"{quoted(name)} has the wrong shape or type")
    array = array.astype(dtype, copy=False)
    if most < np.inf:
        require(between(array, -most, most), f"{quoted(name)} holds a value out of range")
    return array


def between(values: Any, low: Any, high: Any) -> bool:
    """Whether all are, the ends included. NaN is not."""
    return bool(np.all((values >= low) & (values <= high)))


class StoredBins(Part):
    edges: Edges
    groups: Items[Count]

    def count(self, feature: Feature) -> int:
        """How many bins these are, if they can be this feature's."""
        fits = len(self.groups) == len(feature.levels) and not (self.groups and self.edges)
        fits = fits and all(group < len(self.groups) for group in self.groups)
        require(fits, f"the bins of {quoted(feature.name)} do not match its levels")
        return Bins.from_json(feature, dict(self)).count


class StoredCurve(Part):
    knots: Edges
    values: Items[Items[Moderate]]

    def inputs(self, feature: Feature, most: float) -> int:
        """How many inputs this curve gives, if it can be this feature's and stays within `most`."""
        rows = len(self.knots) + len(feature.levels) + len(feature.special) + 2
        fits = len(self.values) == rows and bool(self.knots) != feature.is_category
        fits = fits and len(set(map(len, self.values))) == 1 and bool(self.values[0])
        fits = fits and between(np.array(self.values), -most, most)
        require(fits, f"the curve of {quoted(feature.name)} does not match it")
        return len(self.values[0])


def inputs_of(curves: Sequence[StoredCurve], features: Sequence[Feature], most: float) -> list[int]:
    require(len(curves) == len(features), "it needs one curve for each feature")
    return [curve.inputs(feature, most) for curve, feature in zip(curves, features, strict=True)]


class StoredCalibrator(Part):
    scores: Annotated[Items[Moderate], Field(min_length=1), AfterValidator(_rising)]
    log_odds: Items[Moderate]

    @model_validator(mode="after")
    def _is_a_line(self) -> Self:
        steepest = LARGEST * np.diff(self.scores)
        is_even = len(self.scores) == len(self.log_odds)
        if not (is_even and between(np.diff(self.log_odds), -steepest, steepest)):
            raise ValueError("Each score needs its log-odds, on a line that does not jump")
        return self
