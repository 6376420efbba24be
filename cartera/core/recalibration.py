"""Moving every PD by the same log-odds, for a book whose bad rate has changed."""

from pydantic import Field

from cartera.core.arrays import Floats
from cartera.core.family import Revision
from cartera.core.odds import logit, sigmoid
from cartera.core.schema import Strict


class NewBadRate(Strict):
    bad_rate: float = Field(ge=1e-6, le=1 - 1e-6)
    """What the mean PD of the training rows should be."""


RECALIBRATE = Revision(
    "Save a new version whose PDs have this mean. Applicants keep their order.",
    NewBadRate,
    {"bad_rate": 0.2},
)


def shifted(pd: Floats, shift: float) -> Floats:
    return sigmoid(logit(pd) + shift) if shift else pd
