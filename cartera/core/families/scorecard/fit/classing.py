"""Supervised binning: from one field's values to a few bins that differ in risk."""

from dataclasses import dataclass, replace

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.binning import Bins
from cartera.core.families.scorecard.fit.book import Book, Tally
from cartera.core.families.scorecard.fit.edges import candidate_edges
from cartera.core.families.scorecard.fit.evidence import Evidence, chi_square, p_of_number
from cartera.core.families.scorecard.fit.merging import best_cuts
from cartera.core.families.scorecard.fit.rules import given_groups
from cartera.core.families.scorecard.params import FieldRule
from cartera.core.features import Feature

SENIOR_AGE = 62.0
#: The levels of a larger category are first pooled into this many, by their bad rates.
MOST_LEVELS = 100


@dataclass(frozen=True)
class Limits:
    #: In a bin, and in a level that is not rare.
    least_rows: float
    least_level_rows: int
    most_bins: int


@dataclass(frozen=True)
class Classing:
    bins: Bins
    tally: Tally
    evidence: Evidence
    #: (rows,) the bin of each training row.
    assigned: Ints


def class_number(
    feature: Feature, values: Floats, book: Book, limits: Limits, rule: FieldRule, is_age: bool
) -> Classing:
    """Cut at the analyst's edges, or at the best of many. An age is always cut at 62."""
    edges = tuple(rule.edges or candidate_edges(feature, values))
    if is_age:
        younger = (edge for edge in edges if rule.edges or edge < SENIOR_AGE)
        edges = tuple(sorted({*younger, SENIOR_AGE}))
    fine = Bins(feature, edges=edges)
    assigned = fine.assign(values)
    tally = book.tally(assigned, fine.count)
    if rule.edges:
        return Classing(fine, tally, chi_square(tally), assigned.astype(np.int16))

    free = fine.ordinary - is_age
    cuts = best_cuts(tally[:free], limits.least_rows, limits.most_bins - is_age, rule.direction)
    cuts += [free] * is_age
    bins = Bins(feature, edges=tuple(edges[cut - 1] for cut in cuts))
    into = with_other_bins(np.searchsorted(cuts, np.arange(fine.ordinary), side="right"), bins)
    merged = tally.pooled(into, bins.count)
    evidence = replace(chi_square(merged), p=p_of_number(tally, fine.ordinary))
    return Classing(bins, merged, evidence, into.astype(np.int16).take(assigned))


def class_category(
    feature: Feature, values: Floats, book: Book, limits: Limits, rule: FieldRule
) -> Classing:
    """Group the levels as the analyst says, or by their bad rates."""
    levels = len(feature.levels)
    assigned = np.where(np.isnan(values), levels, values).astype(np.intp)
    tally = book.tally(assigned, levels + 2)
    if rule.groups:
        tested = groups = np.array(given_groups(feature, rule))
    else:
        tested, groups = _group_levels(tally[:levels], limits)
    bins, before = (Bins(feature, groups=tuple(each.tolist())) for each in (groups, tested))
    # The test is of the levels before grouping, since grouping by outcome flatters noise.
    evidence = chi_square(tally.pooled(with_other_bins(tested, before), before.count))
    into = with_other_bins(groups, bins)
    return Classing(
        bins, tally.pooled(into, bins.count), evidence, into.astype(np.int16).take(assigned)
    )


def _group_levels(tally: Tally, limits: Limits) -> tuple[Ints, Ints]:
    """(levels,) each level's rank by bad rate, and its group. The rare share the last of each."""
    common = np.flatnonzero(tally.rows >= limits.least_level_rows)
    ranked = common[np.argsort(tally.bad[common] / tally.size[common], kind="stable")]
    ranks = np.full(len(tally.rows), len(ranked))
    ranks[ranked] = np.arange(len(ranked))
    pools = min(len(ranked), MOST_LEVELS)
    pool = ranks * pools // max(len(ranked), 1)
    has_rare = len(common) < len(tally.rows)
    pooled = tally.pooled(pool, pools + 1)[:pools]
    cuts = best_cuts(pooled, limits.least_rows, limits.most_bins - has_rare, "rising")
    return ranks, np.searchsorted([*cuts, max(pools, 1)], pool, side="right")


def with_other_bins(ordinary: Ints, bins: Bins) -> Ints:
    """Where the ordinary small bins go, followed by the bins for codes, blanks and the unseen."""
    return np.concatenate([ordinary, np.arange(bins.ordinary, bins.count)])
