"""The analyses that every model has. `views.py` computes them."""

from pydantic import Field

from cartera.core.family import Analysis
from cartera.core.schema import Strict


class MetricsQuery(Strict):
    threshold: float | None = Field(None, ge=0, le=1)
    """Predict bad where the PD is above this. By default, the model's cut-off."""


class GroupsQuery(Strict):
    groups: int = Field(10, ge=2, le=200)
    """How many groups of about equal size to cut the loans into."""


class CutoffsQuery(Strict):
    bad_cost: float = Field(1, ge=0, le=1e12)
    """What approving a bad loan costs."""
    good_cost: float = Field(1, ge=0, le=1e12)
    """What declining a good loan costs."""
    steps: int = Field(20, ge=2, le=1000)
    """How many even steps of the approval rate to list."""


ANALYSES: dict[str, Analysis] = {
    "metrics": Analysis(
        "Discrimination, calibration and the confusion statistics, on training and test rows.",
        {},
        MetricsQuery,
    ),
    "roc": Analysis("The ROC curve, and the area under it with DeLong's interval.", {}),
    "ks": Analysis("The distributions of PD among the good and the bad, and their widest gap.", {}),
    "gains": Analysis("The share of the bad loans that is found among the riskiest.", {}),
    "lift": Analysis("Each slice of the book's bad rate, against the whole.", {}, GroupsQuery),
    "calibration": Analysis("Mean PD beside the bad rate, in groups by PD.", {}, GroupsQuery),
    "cutoffs": Analysis("The approval rate, bad rate and cost at each cut-off.", {}, CutoffsQuery),
}
