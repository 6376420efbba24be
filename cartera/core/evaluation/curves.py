"""The curves of one ranking, as rows. None grows with the number of loans."""

import numpy as np

from cartera.core.arrays import Floats, Ints, Json
from cartera.core.evaluation.proportions import exact_interval, ratio
from cartera.core.evaluation.ranking import Ranking

#: Between two kept points, a curve moves by at most 1% of its two axes together.
STEPS = 200


def roc_points(ranking: Ranking) -> list[Json]:
    cuts = _thinned(ranking)[::-1]
    return _rows(
        cutoff=ranking.cutoffs[cuts],
        false_positive_rate=1 - ranking.good_approved[cuts],
        sensitivity=1 - ranking.bad_approved[cuts],
    )


def ks_points(ranking: Ranking) -> list[Json]:
    cuts = _thinned(ranking)
    good, bad = ranking.good_approved[cuts], ranking.bad_approved[cuts]
    return _rows(cutoff=ranking.cutoffs[cuts], good_share=good, bad_share=bad, gap=good - bad)


def gains_points(ranking: Ranking) -> list[Json]:
    """The share of the bad that is found among the riskiest loans."""
    cuts = _thinned(ranking)[::-1]
    return _rows(
        cutoff=ranking.cutoffs[cuts],
        loan_share=1 - ranking.approved[cuts],
        bad_share=1 - ranking.bad_approved[cuts],
    )


def lift_groups(ranking: Ranking, groups: int) -> list[Json]:
    """Equal slices of the book, the riskiest first. Loans that tie are shared out in proportion."""
    depth = np.arange(groups + 1) / groups
    found = 1 - np.interp(1 - depth, ranking.approved, ranking.bad_approved)
    lift = np.diff(found) * groups
    return _rows(
        group=np.arange(1, groups + 1),
        loan_share=depth[1:],
        bad_share=found[1:],
        bad_rate=lift * ranking.bad.sum() / ranking.weights.sum(),
        lift=lift,
        cumulative_lift=found[1:] / depth[1:],
    )


def calibration_groups(ranking: Ranking, groups: int) -> list[Json]:
    """Mean PD beside the bad rate, in groups of about equal weight that never part a tie."""
    middle = (ranking.approved[:-1] + ranking.approved[1:]) / 2
    starts = np.unique(np.minimum(middle * groups, groups - 1).astype(int), return_index=True)[1]
    ends = np.append(starts[1:], len(middle)) - 1

    def totals(at_each_pd: Floats | Ints) -> Floats:
        return np.asarray(np.add.reduceat(at_each_pd, starts))

    weight = totals(ranking.good + ranking.bad)
    bad_rate = totals(ranking.bad) / weight
    effective = weight**2 / totals(np.bincount(ranking.place, ranking.weights**2))
    low, high = np.array(list(map(exact_interval, bad_rate, effective))).T
    return _rows(
        n=totals(np.bincount(ranking.place)),
        lowest_pd=ranking.pd[starts],
        highest_pd=ranking.pd[ends],
        mean_pd=totals(ranking.pd * (ranking.good + ranking.bad)) / weight,
        bad_rate=bad_rate,
        bad_rate_low=low,
        bad_rate_high=high,
    )


def cutoff_table(
    ranking: Ranking, current: float, steps: int, bad_cost: float, good_cost: float
) -> Json:
    """What each cut-off would do, at even steps of the approval rate and at three landmarks."""
    bad_share = ranking.bad.sum() / ranking.weights.sum()
    # Where a class is absent its shares are NaN, but it costs nothing.
    bad_approved = np.nan_to_num(ranking.bad_approved) * bad_share
    good_declined = np.nan_to_num(1 - ranking.good_approved) * (1 - bad_share)
    cost = bad_cost * bad_approved + good_cost * good_declined
    sensitivity, specificity = 1 - ranking.bad_approved, ranking.good_approved

    def row(cut: int | np.integer) -> Json:
        return {
            "cutoff": float(ranking.cutoffs[cut]),
            "approval_rate": float(ranking.approved[cut]),
            "bad_rate": ratio(bad_approved[cut], ranking.approved[cut]),
            "sensitivity": float(sensitivity[cut]),
            "specificity": float(specificity[cut]),
            "error": float(bad_approved[cut] + good_declined[cut]),
            "cost": float(cost[cut]),
        }

    first = int(np.isnan(ranking.cutoffs[0]))
    now = np.searchsorted(ranking.pd, current, side="right")
    cheapest = first + np.argmin(cost[first:])
    distance = np.abs(sensitivity - specificity)[first:]
    crossing = [] if np.isnan(distance[0]) else [first + np.argmin(distance)]
    cuts = np.union1d(_at_even_steps(ranking.approved, steps), [now, cheapest, *crossing])
    return {
        "current": row(now) | {"cutoff": current},
        "least_cost": row(cheapest),
        "crossing": row(crossing[0]) if crossing else None,
        "rows": [row(cut) for cut in cuts[cuts >= first]],
    }


def _thinned(ranking: Ranking) -> Ints:
    """The cuts that draw a curve. Both ends of a long step are kept, so corners stay sharp."""
    travelled = np.nan_to_num(ranking.good_approved) + np.nan_to_num(ranking.bad_approved)
    kept = _at_even_steps(travelled, STEPS)
    leaps = np.flatnonzero(np.diff(travelled) > travelled[-1] / STEPS)
    return np.unique(np.concatenate([kept, leaps, [ranking.ks_cut]]))


def _at_even_steps(rising: Floats, steps: int) -> Ints:
    marks = np.arange(steps) / steps * rising[-1]
    return np.union1d(np.searchsorted(rising, marks), [len(rising) - 1])


def _rows(**columns: Floats | Ints) -> list[Json]:
    cells = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in cells]
