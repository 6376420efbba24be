"""What a model predicted, against what became of the loans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtr

from cartera.core.arrays import Floats, Ints, Json
from cartera.core.evaluation.proportions import exceeds_p, ratio
from cartera.core.evaluation.ranking import Ranking
from cartera.core.rendering.tables import headed_text
from cartera.core.views import Chart, Panel, Series, View

ONLY_APPROVED = (
    "Only loans that were granted have outcomes, so these figures say nothing of the applicants "
    "who were declined."
)
_NARROWER = (
    "Approved loans are more alike than applicants are, so their AUC is lower than in "
    "development even when the model is as good as it was."
)


@dataclass(frozen=True)
class Vintage:
    """The decisions of one month."""

    month: str
    decisions: int
    approved: int
    #: For each decision that has an outcome: its PD, its grade's position, and 1 if it went bad.
    pd: Floats
    grade: Ints
    y: Floats


def jeffreys_p(loans: int, bad: int, pd: float) -> float:
    """Small when the PD is too low for what was seen."""
    return float(betainc(bad + 0.5, loans - bad + 0.5, pd))


def calibration(pd: Floats, y: Floats) -> Json:
    n, bad = len(y), int(y.sum())
    mean_pd, bad_rate = ratio(pd.sum(), n), ratio(bad, n)
    return {
        "n": n,
        "bad": bad,
        "bad_rate": bad_rate,
        "pd": mean_pd,
        "jeffreys_p": jeffreys_p(n, bad, mean_pd),
        "binomial_p": exceeds_p(bad_rate, n, mean_pd) if n else math.nan,
    }


def ranking_of(pd: Floats, y: Floats, weights: Floats | None = None) -> Ranking | None:
    """None unless there are both good and bad loans to rank."""
    if not 0 < y.sum() < len(y):
        return None
    return Ranking.of(pd, y, np.ones(len(y)) if weights is None else weights)


def discrimination(ranking: Ranking | None) -> Json:
    return {"auc": ranking and ranking.auc, "ks": ranking and ranking.ks}


def backtest(
    vintages: Sequence[Vintage],
    grades: Sequence[str],
    overrides: Sequence[Json],
    development: Json | None,
    table: str = "grades",
) -> View:
    """`overrides` has {from, to, n, outcomes, bad_rate} for each way of overruling the model."""
    pd, grade, y = (
        np.concatenate([np.empty(0), *(getattr(vintage, column) for vintage in vintages)])
        for column in ("pd", "grade", "y")
    )
    decisions = sum(vintage.decisions for vintage in vintages)
    ranking = ranking_of(pd, y)
    by_grade = [
        {"grade": name, **calibration(pd[rows], y[rows])}
        for position, name in enumerate(grades)
        if len(rows := np.flatnonzero(grade == position))
    ]
    overruled = sum(each["n"] for each in overrides)
    data: Json = {
        **_coverage(decisions, sum(vintage.approved for vintage in vintages), len(y)),
        **calibration(pd, y),
        **discrimination(ranking),
        "auc_ci": ranking and ranking.auc_ci,
        "gini": ranking and ranking.gini,
        "auc_drop_p": ranking and development and _drop_p(development["auc"], ranking),
        "development": development,
        "grades": sorted(by_grade, key=lambda each: each["pd"]),
        "vintages": [_vintage(vintage) for vintage in vintages],
        "overrides": {
            "n": overruled,
            "rate": ratio(overruled, decisions),
            "changes": [each | {"rate": ratio(each["n"], decisions)} for each in overrides],
        },
        "notes": [
            f"{len(y):,} of {decisions:,} decisions have an outcome. The others are left out, "
            "not counted as good.",
            ONLY_APPROVED,
            _NARROWER,
        ],
    }
    return View(data, data[table], headed_text(data, data[table]), _picture(data))


def _coverage(decisions: int, approved: int, outcomes: int) -> Json:
    return {"decisions": decisions, "approved": approved, "coverage": ratio(outcomes, decisions)}


def _vintage(vintage: Vintage) -> Json:
    return {
        "month": vintage.month,
        **_coverage(vintage.decisions, vintage.approved, len(vintage.y)),
        **calibration(vintage.pd, vintage.y),
        **discrimination(ranking_of(vintage.pd, vintage.y)),
    }


def _drop_p(developed: float | None, ranking: Ranking) -> float:
    """Small when the AUC is below development's, which is taken as known."""
    if developed is None:
        return math.nan
    return float(ndtr(ratio(ranking.auc - developed, ranking.auc_se)))


def _picture(data: Json) -> Chart:
    def panel(title: str, rows: Sequence[Json], key: str) -> Panel:
        names = [row[key] for row in rows]
        predicted = Series("predicted", names, [row["pd"] for row in rows], "bars")
        observed = Series("observed", names, [row["bad_rate"] for row in rows], "bars")
        return Panel(title, "", "Bad rate", [predicted, observed])

    return Chart(
        [panel("By grade", data["grades"], "grade"), panel("By vintage", data["vintages"], "month")]
    )
