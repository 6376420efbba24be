"""The card: a table of whole points, whose sum is the score."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np

from cartera.core.arrays import Floats, Json
from cartera.core.binning import Bins
from cartera.core.family import Artefact, Model
from cartera.core.features import Feature
from cartera.core.grid import Grid, in_blocks
from cartera.core.odds import Scale, sigmoid


@dataclass(frozen=True)
class Characteristic:
    """One field of the card. Each tuple has an entry for each of `bins`."""

    position: int
    bins: Bins
    points: tuple[int, ...]
    #: The training rows, and the weight of the good and of the bad among them.
    rows: tuple[int, ...]
    good: tuple[float, ...]
    bad: tuple[float, ...]

    @property
    def average(self) -> float:
        """The points of the average training applicant."""
        return float(np.average(self.points, weights=np.add(self.good, self.bad)))

    def to_json(self) -> Json:
        columns = {"points": self.points, "rows": self.rows, "good": self.good, "bad": self.bad}
        return {"position": self.position, "bins": self.bins.to_json(), **columns}

    @classmethod
    def from_json(cls, stored: Json, features: tuple[Feature, ...]) -> "Characteristic":
        bins = Bins.from_json(features[stored["position"]], stored["bins"])
        columns = (tuple(stored[key]) for key in ("points", "rows", "good", "bad"))
        return cls(stored["position"], bins, *columns)


@dataclass(frozen=True)
class LeftOff:
    """A field that was tried, and is not on the card."""

    feature: str
    information_value: float
    reason: str


class Scorecard(Model):
    """The characteristics stand in the order of the features."""

    def __init__(
        self,
        features: tuple[Feature, ...],
        characteristics: tuple[Characteristic, ...],
        base: int,
        scale: Scale,
        left_off: tuple[LeftOff, ...],
    ) -> None:
        self.features = features
        self.characteristics = characteristics
        #: Everyone's points. It is 0 unless the card has no field to spread them over.
        self.base = base
        self.left_off = left_off
        self._scale = scale
        self._offset, self._factor = scale.offset, scale.factor
        self._positions = np.array([each.position for each in characteristics], dtype=np.intp)
        self._grid = Grid([each.bins for each in characteristics]) if characteristics else None
        self._points = np.array([p for each in characteristics for p in each.points], dtype=float)
        self._averages = np.array([each.average for each in characteristics])

    @property
    def scale(self) -> Scale:
        return self._scale

    @property
    def used(self) -> list[int]:
        return [each.position for each in self.characteristics]

    def predict(self, x: Floats) -> Floats:
        # Sums of whole numbers are exact, so the order of adding cannot change a PD.
        score = in_blocks(lambda rows: self._earned(rows).sum(axis=0), x, len(self.features))
        return sigmoid((self._offset - self.base - score) / self._factor)

    def card_points(self, x: Floats) -> Floats:
        points = self._by_feature(x, lambda earned: earned)
        points[:, 0] += self.base
        return points

    def contributions(self, x: Floats) -> Floats:
        return self._by_feature(x, lambda earned: (self._averages - earned) / self._factor)

    def summary(self) -> Json:
        bins = sum(rows > 0 for each in self.characteristics for rows in each.rows)
        return {"fields": len(self.characteristics), "bins": bins}

    def artefact(self) -> Artefact:
        return Artefact(
            {
                "characteristics": [each.to_json() for each in self.characteristics],
                "base": self.base,
                "scale": self._scale.model_dump(mode="json"),
                "left_off": [asdict(each) for each in self.left_off],
            }
        )

    def _earned(self, x: Floats) -> Floats:
        """(characteristics, rows) the points of the bin in which each value falls."""
        if self._grid is None:
            return np.zeros((0, len(x)))
        return self._points.take(self._grid.cells(np.ascontiguousarray(x.T[self._positions])))

    def _by_feature(self, x: Floats, of_points: Callable[[Floats], Floats]) -> Floats:
        """(rows, features) a function of the points earned, and 0 for fields off the card."""

        def spread(rows: Floats) -> Floats:
            table = np.zeros(rows.shape[::-1])
            table[self._positions] = of_points(self._earned(rows).T).T
            return table.T

        return in_blocks(spread, x, len(self.features))


def load(artefact: Artefact, features: tuple[Feature, ...]) -> Scorecard:
    stored = artefact.document
    return Scorecard(
        features,
        tuple(Characteristic.from_json(each, features) for each in stored["characteristics"]),
        stored["base"],
        Scale.parse(stored["scale"], "scale"),
        tuple(LeftOff(**each) for each in stored["left_off"]),
    )
