"""The training loans as the fit counts them."""

from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.sample import Sample


@dataclass(frozen=True)
class Tally:
    """(bins,) the rows in each bin, and the weight of the good and of the bad among them."""

    rows: Floats
    good: Floats
    bad: Floats

    @property
    def size(self) -> Floats:
        return self.good + self.bad

    @property
    def bad_rate(self) -> float:
        return float(self.bad.sum() / self.size.sum())

    def __getitem__(self, bins: slice | Ints) -> "Tally":
        return Tally(self.rows[bins], self.good[bins], self.bad[bins])

    def pooled(self, into: Ints, count: int) -> "Tally":
        """The tally of at least `count` larger bins, given (bins,) the one that each bin joins."""
        parts = (self.rows, self.good, self.bad)
        return Tally(*(np.bincount(into, part, count).astype(np.float64) for part in parts))

    def shrunk_rates(self, loans: float | Floats) -> Floats:
        """(bins,) the bad rates, had each bin this many more loans at the overall rate."""
        return (self.bad + loans * self.bad_rate) / (self.size + loans)


@dataclass(frozen=True)
class Book:
    """The outcomes, with each class's weights rescaled to add up to its effective size (Kish's).

    Weights say what the real book looks like, not how much evidence there is: a row that stands
    for fifty loans is still one observation. Rescaling a whole class moves only the intercept.
    """

    is_bad: Ints
    weights: Floats
    #: (2,) what turns a weight back into loans of the real book, for the good and for the bad.
    loans_per_unit: Floats

    @classmethod
    def of(cls, sample: Sample) -> "Book":
        is_bad = sample.y.astype(np.int8)
        means = np.bincount(is_bad, sample.weights) / np.bincount(is_bad)
        relative = sample.weights / means[is_bad]
        unevenness = np.bincount(is_bad, relative**2) / np.bincount(is_bad)
        return cls(is_bad, relative / unevenness[is_bad], means * unevenness)

    def tally(self, bins: Ints, count: int) -> Tally:
        """Count the loans, given (rows,) the bin of each."""
        cells = 2 * bins + self.is_bad
        good, bad = np.bincount(cells, self.weights, 2 * count).astype(np.float64).reshape(-1, 2).T
        return Tally(np.bincount(bins, minlength=count).astype(np.float64), good, bad)

    def real(self, tally: Tally) -> Tally:
        """The same tally in loans of the real book."""
        good, bad = self.loans_per_unit
        return Tally(tally.rows, tally.good * good, tally.bad * bad)
