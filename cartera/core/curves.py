"""Piecewise-linear maps from a field to the inputs of a model that needs smooth, bounded ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats, Ints, Json
from cartera.core.binning import Bins
from cartera.core.features import Feature
from cartera.core.grid import Grid


@dataclass(frozen=True)
class Curve:
    """One field's inputs.

    A number's inputs run straight from each knot to the next, and are flat beyond the first and
    the last, so no outlier can move them far. A level, a code or a blank has constant inputs.
    """

    feature: Feature
    #: Rising; none for a category.
    knots: tuple[float, ...]
    #: (bins, inputs) a row for each knot or level, then each code, a blank and an unseen level.
    values: Floats

    def to_json(self) -> Json:
        return {"knots": list(self.knots), "values": self.values.tolist()}

    @classmethod
    def from_json(cls, feature: Feature, stored: Json) -> "Curve":
        return cls(feature, tuple(stored["knots"]), np.array(stored["values"], dtype=np.float64))


class Knots(Grid):
    """A grid whose cells each start at a knot, and which knows how far along a value is."""

    def __init__(self, features: Sequence[Feature], knots: Sequence[tuple[float, ...]]) -> None:
        super().__init__(
            [
                Bins(feature, own[1:], tuple(range(len(feature.levels))))
                for feature, own in zip(features, knots, strict=True)
            ]
        )
        self.knots = tuple(knots)
        # Values are halved, so that no difference between two of them overflows.
        self._left, self._width = np.zeros(len(self.field)), np.full(len(self.field), np.inf)
        for start, own in zip(self.starts, knots, strict=True):
            halves = np.array(own) / 2
            widths = np.maximum(np.diff(halves), np.finfo(np.float64).smallest_subnormal)
            self._left[start : start + len(halves)] = halves
            self._width[start : start + len(widths)] = widths

    def locate(self, columns: Floats) -> tuple[Ints, Floats]:
        """(fields, rows) each value's cell, and its share of the way to the next knot."""
        cells = self.cells(columns)
        along = columns / 2
        along -= self._left.take(cells)
        np.fmax(along, 0, out=along)
        along /= self._width.take(cells)
        return cells, along


class Curves:
    """The curves of all fields, each with the same number of inputs, ready to be read."""

    def __init__(self, knots: Knots, values: Floats) -> None:
        """`values` is (cells, inputs)."""
        self._knots = knots
        self._values = np.ascontiguousarray(values)
        self._rise = np.diff(self._values, axis=0, append=0.0)

    @classmethod
    def of(cls, curves: Sequence[Curve]) -> "Curves":
        knots = Knots([each.feature for each in curves], [each.knots for each in curves])
        return cls(knots, np.concatenate([each.values for each in curves]))

    def at(self, x: Floats) -> Floats:
        """(rows, fields, inputs) for these coded rows."""
        cells, along = self._knots.locate(np.ascontiguousarray(x.T))
        inputs = self._rise.take(cells.T, axis=0)
        inputs *= along.T[:, :, None]
        inputs += self._values.take(cells.T, axis=0)
        return inputs
