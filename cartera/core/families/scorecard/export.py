"""A card in neutral terms, and the checks on one that is imported."""

from typing import Annotated

from pydantic import Field

from cartera.core.errors import quoted
from cartera.core.exports.checks import LARGEST, About, Count, Items, Part, StoredBins, require
from cartera.core.exports.description import Formula, Lookup, Rescale, Sum
from cartera.core.families.scorecard.model import LeftOff, Scorecard
from cartera.core.family import Artefact
from cartera.core.odds import Scale


def describe(card: Scorecard) -> Formula:
    lookups = [Lookup.of_bins(c.bins, [*map(float, c.points)]) for c in card.characteristics]
    factor, offset = card.scale.factor, card.scale.offset
    return Formula(Sum(card.base, lookups), [Rescale(-1 / factor, offset / factor)])


#: Small enough that any card's sum is exact.
_Points = Annotated[int, Field(ge=-(2**40), le=2**40)]
_Weights = Items[Annotated[float, Field(ge=0, le=LARGEST**2)]]


class _Characteristic(Part):
    position: Count
    bins: StoredBins
    points: Items[_Points]
    rows: Items[Count]
    good: _Weights
    bad: _Weights


class _Stored(Part):
    characteristics: Items[_Characteristic]
    base: _Points
    scale: Scale
    left_off: Items[LeftOff]


def checked(artefact: Artefact, about: About) -> Artefact:
    stored = _Stored.parse(artefact.document, "model.model")
    positions = [each.position for each in stored.characteristics]
    in_order = sorted(set(positions) & set(range(len(about.features))))
    require(positions == in_order, "its fields are not its features, in their order")
    require(stored.base == 0 or not positions, "only an empty card has base points")
    require(stored.scale.pdo >= 1 / LARGEST, "its scale is too fine")
    for each in stored.characteristics:
        feature = about.features[each.position]
        lengths = {len(column) for column in (each.points, each.rows, each.good, each.bad)}
        is_whole = lengths == {each.bins.count(feature)} and all(
            good + bad > 0 for n, good, bad in zip(each.rows, each.good, each.bad, strict=True) if n
        )
        has_loans = any(each.rows) and min(sum(each.good), sum(each.bad)) >= 1 / LARGEST
        require(is_whole and has_loans, f"the rows of {quoted(feature.name)} do not match its bins")
    return Artefact(stored.model_dump())
