"""The analyses that every model has. `views.py` computes them."""

from pydantic import Field

from cartera.core.arrays import Json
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


def _example(test: Json | None = None, **row: float) -> Json:
    """An answer cut down to its test rows' part, and to one row of that."""
    return {"test": {**(test or {}), "rows": [row]}}


_AUC = {"auc": 0.824, "auc_ci": [0.76, 0.888]}
_CONFUSION = {"confusion": {"tn": 115, "fp": 25, "fn": 18, "tp": 42}, "accuracy": 0.785}

ANALYSES: dict[str, Analysis] = {
    "metrics": Analysis(
        "Discrimination, calibration and the confusion statistics, on training and test rows.",
        {"threshold": 0.359, "test": {"n": 200, **_AUC, "ks": 0.557, "brier": 0.149, **_CONFUSION}},
        MetricsQuery,
    ),
    "roc": Analysis(
        "The ROC curve, and the area under it with DeLong's interval.",
        _example(_AUC, cutoff=0.416, false_positive_rate=0.15, sensitivity=0.633),
    ),
    "ks": Analysis(
        "The distributions of PD among the good and the bad, and their widest gap.",
        _example({"ks": 0.557}, cutoff=0.13, good_share=0.493, bad_share=0.083, gap=0.41),
    ),
    "gains": Analysis(
        "The share of the bad loans that is found among the riskiest.",
        _example({"gini": 0.648}, cutoff=0.416, loan_share=0.295, bad_share=0.633),
    ),
    "lift": Analysis(
        "The bad rate of each slice of the book, against that of the whole.",
        _example(group=4, loan_share=0.4, bad_rate=0.4, lift=1.33, cumulative_lift=1.92),
        GroupsQuery,
    ),
    "calibration": Analysis(
        "Mean PD beside the bad rate, in groups by PD.",
        _example(n=20, mean_pd=0.119, bad_rate=0.1, bad_rate_low=0.012, bad_rate_high=0.317),
        GroupsQuery,
    ),
    "cutoffs": Analysis(
        "The approval rate, bad rate and cost at each cut-off.",
        _example(
            {"crossing": {"cutoff": 0.298, "sensitivity": 0.767, "specificity": 0.764}},
            cutoff=0.141,
            approval_rate=0.4,
            bad_rate=0.075,
            cost=0.36,
        ),
        CutoffsQuery,
    ),
}
