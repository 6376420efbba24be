"""Between probabilities, log-odds and points."""

import math

import numpy as np
from pydantic import Field

from cartera.core.arrays import Floats
from cartera.core.schema import Strict

#: A PD of exactly 0 or 1 has no finite log-odds, so it is taken as this far from them.
NEAREST_TO_CERTAIN = 1e-12


def sigmoid(log_odds: Floats) -> Floats:
    """The PD for these log-odds of default."""
    return np.asarray(1 / (1 + np.exp(np.minimum(-log_odds, 700))))


def logit(pd: Floats) -> Floats:
    """The log-odds of default for these PDs."""
    inside = np.minimum(np.maximum(pd, NEAREST_TO_CERTAIN), 1 - NEAREST_TO_CERTAIN)
    return np.asarray(np.log(inside / (1 - inside)))


def shift_to_bad_rate(log_odds: Floats, bad_rate: float, weights: Floats) -> float:
    """What to add to all log-odds for the mean PD to be `bad_rate`, by Newton's method."""
    bad, shift = bad_rate * weights.sum(), 0.0
    for _ in range(100):
        pd = sigmoid(log_odds + shift)
        expected = weights * pd
        slope = max((expected * (1 - pd)).sum(), np.finfo(np.float64).eps)
        step = float(np.clip((bad - expected.sum()) / slope, -1, 1))
        shift += step
        if abs(step) < 1e-4:
            break
    return shift


class Scale(Strict):
    """points = offset + factor · ln(good odds)."""

    points: float = Field(600, ge=-1e6, le=1e6)
    """The score at `odds`."""
    odds: float = Field(50, ge=1e-6, le=1e6)
    """Good loans to each bad one."""
    pdo: float = Field(20, gt=0, le=1e6)
    """The points that double the odds."""

    @property
    def factor(self) -> float:
        return self.pdo / math.log(2)

    @property
    def offset(self) -> float:
        return self.points - self.factor * math.log(self.odds)

    def points_for(self, pd: Floats) -> Floats:
        return self.offset - self.factor * logit(pd)
