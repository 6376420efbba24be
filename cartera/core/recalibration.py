"""Moving every PD by the same log-odds, for a book whose bad rate has changed."""

import numpy as np
from pydantic import Field

from cartera.core.arrays import Floats
from cartera.core.family import Revision
from cartera.core.odds import logit, sigmoid
from cartera.core.schema import Strict

_WIDEST_SHIFT = 64.0


class NewBadRate(Strict):
    bad_rate: float = Field(gt=0, lt=1)
    """What the mean PD of the training rows should be."""


RECALIBRATE = Revision(
    "Save a new version whose PDs have this mean. Applicants keep their order.",
    NewBadRate,
    {"bad_rate": 0.2},
)


def shift_to(bad_rate: float, pd: Floats, weights: Floats) -> float:
    """The log-odds to add so that the mean PD is `bad_rate`. The mean rises with it."""
    log_odds, low, high = logit(pd), -_WIDEST_SHIFT, _WIDEST_SHIFT
    while high - low > 1e-12:
        middle = (low + high) / 2
        too_low = np.average(sigmoid(log_odds + middle), weights=weights) < bad_rate
        low, high = (middle, high) if too_low else (low, middle)
    return high


def shifted(pd: Floats, shift: float) -> Floats:
    return sigmoid(logit(pd) + shift) if shift else pd
