"""How well PDs put the bad loans above the good."""

from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats


@dataclass(frozen=True)
class Ranking:
    """The weight of good and of bad loans at each distinct PD, by rising PD."""

    pd: Floats
    good: Floats
    bad: Floats

    @classmethod
    def of(cls, pd: Floats, y: Floats, weights: Floats) -> "Ranking":
        distinct, position = np.unique(pd, return_inverse=True)
        bad = np.bincount(position, weights * y).astype(np.float64)
        good = np.bincount(position, weights * (1 - y)).astype(np.float64)
        return cls(distinct, good, bad)

    @property
    def auc(self) -> float:
        """The chance that a bad loan has the higher PD than a good one; a tie counts half."""
        good_below = np.cumsum(self.good) - self.good / 2
        return float(self.bad @ good_below / (self.good.sum() * self.bad.sum()))

    @property
    def youden_cutoff(self) -> float:
        """The cut-off with the greatest sensitivity + specificity, midway between two PDs."""
        gain = np.cumsum(self.good) / self.good.sum() - np.cumsum(self.bad) / self.bad.sum()
        best = int(np.argmax(gain))
        return float(self.pd[best : best + 2].mean())
