"""What an analyst should know about a finished card."""

from collections.abc import Collection, Iterator

from cartera.core.errors import listed, quoted
from cartera.core.families.scorecard.fit.selection import A_COPY
from cartera.core.families.scorecard.model import Characteristic, Scorecard
from cartera.core.notices import Notice

#: A bin of one outcome is remarkable when this many loans of the other were to be expected.
SURPRISING = 20


def cautions(card: Scorecard, ruled: Collection[int]) -> Iterator[Notice]:
    """`ruled` holds the positions of the fields for which the analyst gave a rule."""
    if not card.characteristics:
        message = "No field told the good from the bad, so the card gives everyone the same score."
        yield Notice("empty_card", None, message)
    for each in card.characteristics:
        name = each.bins.feature.name
        if pure := _pure_bins(each):
            message = (
                f"Every loan had the same outcome where {quoted(name)} is {listed(pure)}. "
                "The points there are finite only because they are shrunk."
            )
            yield Notice("separation", name, message)
        if len(set(each.points)) == 1:
            message = f"All the bins of {quoted(name)} got the same points, so it decides nothing."
            yield Notice("flat_field", name, message)
    ruled_names = {card.features[position].name for position in ruled}
    for off in card.left_off:
        if off.reason == A_COPY:
            yield Notice(
                "collinear", off.feature, f"{quoted(off.feature)} {A_COPY}, and was left off."
            )
        elif off.feature in ruled_names:
            message = f"{quoted(off.feature)} has a rule, but is not on the card: {off.reason}."
            message += " Its bad rates may run against the rule."
            yield Notice("left_off_card", off.feature, message)


def _pure_bins(each: Characteristic) -> list[str]:
    bad_rate = sum(each.bad) / (sum(each.good) + sum(each.bad))
    bins = zip(each.bins.labels(), each.rows, each.good, each.bad, strict=True)
    return [
        label
        for label, rows, good, bad in bins
        if (bad == 0 and rows * bad_rate >= SURPRISING)
        or (good == 0 and rows * (1 - bad_rate) >= SURPRISING)
    ]
