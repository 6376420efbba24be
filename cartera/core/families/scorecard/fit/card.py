"""From the fitted log-odds to the rows of the card."""

from collections.abc import Collection

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.binning import Bins
from cartera.core.families.scorecard.fit.book import Book
from cartera.core.families.scorecard.fit.classing import with_other_bins
from cartera.core.families.scorecard.fit.joint import Solution
from cartera.core.families.scorecard.fit.ladders import Ladder
from cartera.core.families.scorecard.fit.rounding import whole_points
from cartera.core.families.scorecard.model import Characteristic
from cartera.core.odds import Scale, shift_to_bad_rate
from cartera.core.sample import Sample


def write_card(
    solution: Solution, sample: Sample, book: Book, scale: Scale, fixed: Collection[int]
) -> tuple[Characteristic, ...]:
    intercept = solution.unknowns[0] + _shift_to_real_book(solution.log_odds, sample, book)
    points = whole_points(
        [-scale.factor * values for values in solution.values()],
        [book.real(ladder.tally) for ladder in solution.ladders],
        scale.offset - scale.factor * intercept,
    )
    return tuple(
        _characteristic(ladder, of_rungs, book, keep_bins=ladder.position in fixed)
        for ladder, of_rungs in zip(solution.ladders, points, strict=True)
    )


def _shift_to_real_book(log_odds: Floats, sample: Sample, book: Book) -> float:
    """What makes the mean PD the bad rate, under the sample's own weights."""
    good, bad = book.loans_per_unit
    by_rates = float(np.log(bad / good))
    return by_rates + shift_to_bad_rate(log_odds + by_rates, sample.bad_rate, sample.weights)


def _characteristic(ladder: Ladder, of_rungs: Ints, book: Book, keep_bins: bool) -> Characteristic:
    bins, tally = ladder.classing.bins, book.real(ladder.classing.tally)
    average = round(np.average(of_rungs, weights=book.real(ladder.tally).size))
    # A bin of which nothing is known is on rung -1, which picks the average.
    points = np.append(of_rungs, average)[ladder.rungs]
    if not keep_bins:
        bins, into = _join_equals(bins, points[: bins.ordinary])
        tally, points = (
            tally.pooled(into, bins.count),
            points[np.unique(into, return_index=True)[1]],
        )
    columns = (points, tally.rows.astype(np.int64), tally.good, tally.bad)
    return Characteristic(ladder.position, bins, *(tuple(each.tolist()) for each in columns))


def _join_equals(bins: Bins, points: Ints) -> tuple[Bins, Ints]:
    """Make one row of neighbours with the same points. Also (bins,) the row that each joins."""
    differs = np.diff(points) != 0
    into = np.append(0, np.cumsum(differs))
    if bins.feature.is_category:
        joined = Bins(bins.feature, groups=tuple(into[list(bins.groups)].tolist()))
    else:
        joined = Bins(bins.feature, edges=tuple(np.compress(differs, bins.edges).tolist()))
    return joined, with_other_bins(into, joined)
