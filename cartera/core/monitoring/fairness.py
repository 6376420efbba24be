"""How a model's decisions fall on protected groups."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Bools, Floats, Ints, Json
from cartera.core.binning import Bins, even_bins
from cartera.core.coding import code_column
from cartera.core.evaluation.proportions import effective_rows, exact_interval, ratio, weighted_mean
from cartera.core.evaluation.ranking import Z_95
from cartera.core.features import Feature
from cartera.core.monitoring.asked import REFUSED, field_of
from cartera.core.monitoring.backtest import ranking_of
from cartera.core.rendering.tables import headed_text
from cartera.core.tables.table import Column
from cartera.core.views import Chart, Panel, Series, View

FOUR_FIFTHS = 0.8
FEWEST_IN_GROUP = 30
MOST_GROUPS = 20
#: A number with no more values than this is a code, such as 1 and 2 for sex.
MOST_CODES = 8
BANDS = 5


@dataclass(frozen=True)
class Judged:
    """Applicants, and what was said of them. `y` is NaN where there is no outcome."""

    pd: Floats
    approved: Bools
    y: Floats
    weights: Floats


def groups_of(column: Column, cuts: Sequence[float] = ()) -> Bins:
    """A category's levels, or a number's bands."""
    feature = field_of(column)
    if cuts and not feature.is_category:
        return Bins(feature, edges=tuple(sorted(set(cuts))))
    if column.distinct <= MOST_CODES:
        feature = Feature(column.name, "category", 0.0, levels=column.coded()[0] or ("",))
    most = MOST_GROUPS if feature.is_category else BANDS
    return even_bins(feature, code_column(feature, column), most)


def members(groups: Bins, values: Floats) -> Ints:
    """(rows,) the group of each coded value."""
    refused = values == REFUSED
    found = groups.assign(np.where(refused, np.nan, values))
    return np.where(refused, groups.unseen, found).astype(np.int8)


def fairness(
    on: str, judged: Judged, fields: Sequence[tuple[Bins, Ints]], notes: Sequence[str]
) -> View:
    """`fields` has each protected column's groups, and the group of each applicant."""
    features = [_feature(groups, member, judged) for groups, member in fields]
    rows = [{"feature": each["feature"], **group} for each in features for group in each["groups"]]
    data = {"on": on, "n": len(judged.pd), "features": features, "notes": list(notes)}
    return View(
        data,
        rows,
        headed_text(data, rows),
        Chart([panel for each in features for panel in _panels(each)]),
    )


def impact_interval(rate: float, rows: float, best: float, best_rows: float) -> list[float]:
    """Katz's 95% interval for a ratio of two rates, whose logarithm is nearly normal."""
    if rate == 0:
        return [0.0, ratio(exact_interval(0, rows)[1], best)]
    reach = Z_95 * math.sqrt((1 - rate) / (rate * rows) + (1 - best) / (best * best_rows))
    if rate == 1:  # Katz sees no doubt in a group that was approved whole, however small.
        return [exact_interval(1, rows)[0] / best * math.exp(-reach), math.exp(reach) / best]
    return [rate / best * math.exp(-reach), rate / best * math.exp(reach)]


def _feature(groups: Bins, member: Ints, judged: Judged) -> Json:
    labels = groups.labels()
    rows = {int(group): member == group for group in np.unique(member)}
    rate = {g: weighted_mean(judged.approved[at], judged.weights[at]) for g, at in rows.items()}
    size = {group: effective_rows(judged.weights[at]) for group, at in rows.items()}
    # The best treated group is the yardstick, unless it is too small, or is no group at all.
    eligible = [g for g in rows if g < groups.blank and size[g] >= FEWEST_IN_GROUP and rate[g] > 0]
    best = max(eligible, key=rate.__getitem__, default=None)

    def impact(group: int) -> Json:
        if best is None:
            return {"adverse_impact_ratio": None, "adverse_impact_ci": None, "status": "too_few"}
        low, high = impact_interval(rate[group], size[group], rate[best], size[best])
        low, high = (1.0, 1.0) if group == best else (low, high)
        status = "adverse" if high < FOUR_FIFTHS else "ok" if low >= FOUR_FIFTHS else "unclear"
        return {
            "adverse_impact_ratio": rate[group] / rate[best],
            "adverse_impact_ci": [low, high],
            "status": status if size[group] >= FEWEST_IN_GROUP else "too_few",
        }

    return {
        "feature": groups.feature.name,
        "reference": None if best is None else labels[best],
        "groups": [
            {"group": labels[group], "n": int(at.sum()), "approval_rate": rate[group]}
            | impact(group)
            | _performance(judged, at)
            for group, at in rows.items()
        ],
    }


def _performance(judged: Judged, rows: Bools) -> Json:
    known = rows & ~np.isnan(judged.y)
    pd, y, weights = judged.pd[known], judged.y[known], judged.weights[known]
    bad_rate, ranking = weighted_mean(y, weights), ranking_of(pd, y, weights)
    return {
        "mean_pd": weighted_mean(judged.pd[rows], judged.weights[rows]),
        "outcomes": len(y),
        "outcomes_pd": weighted_mean(pd, weights),
        "bad_rate": bad_rate,
        "bad_rate_ci": exact_interval(bad_rate, effective_rows(weights)) if len(y) else None,
        "auc": ranking and ranking.auc,
    }


def _panels(feature: Json) -> list[Panel]:
    def bars(label: str, key: str) -> Series:
        groups = feature["groups"]
        return Series(label, [g["group"] for g in groups], [g[key] for g in groups], "bars")

    name, rates = (
        feature["feature"],
        [bars("predicted", "outcomes_pd"), bars("observed", "bad_rate")],
    )
    return [
        Panel(f"Approvals by {name}", "", "Approval rate", [bars("", "approval_rate")]),
        Panel(f"Calibration by {name}", "", "Bad rate", rates),
    ]
