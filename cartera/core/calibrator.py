"""Turning a model's raw score into a PD."""

from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Floats, Json


@dataclass(frozen=True)
class Calibrator:
    """A rising, piecewise-linear map from a score to the log-odds of default, flat at its ends."""

    scores: Floats
    log_odds: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(np.interp(scores, self.scores, self.log_odds))

    def to_json(self) -> Json:
        return {"scores": self.scores.tolist(), "log_odds": self.log_odds.tolist()}

    @classmethod
    def from_json(cls, stored: Json) -> "Calibrator":
        return cls(np.array(stored["scores"]), np.array(stored["log_odds"]))
