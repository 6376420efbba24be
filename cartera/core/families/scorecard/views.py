"""The card, for people and for programs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import cast

import numpy as np

from cartera.core.arrays import Floats, Json
from cartera.core.binning import information_value, weight_of_evidence
from cartera.core.errors import InvalidInput, quoted
from cartera.core.families.scorecard.model import Characteristic, Scorecard
from cartera.core.families.scorecard.params import CardQuery
from cartera.core.names import find_column
from cartera.core.rendering.tables import text_table
from cartera.core.study import Study
from cartera.core.views import Chart, Panel, Series, View

#: Longer names of bins, such as a pool of hundreds of rare levels, are cut in the text.
WIDEST_BIN = 100


def scorecard(study: Study, query: CardQuery) -> View:
    card = cast(Scorecard, study.trained.model)
    shown = card.characteristics if query.feature is None else (_named(card, query.feature),)
    tables = [_rows(each) for each in shown]
    rows = [row for table in tables for row in table]
    data = {
        "rows": rows,
        "fields": [_about(each) for each in shown],
        "left_off": [asdict(each) for each in card.left_off],
        "base_points": card.base,
        "scale": card.scale.model_dump(),
    }
    picture = Chart([_panel(table) for table in tables] or [_panel_without_fields(card)])
    points_first = [{key: row[key] for key in ("feature", "bin", "points")} | row for row in rows]
    return View(data, points_first, _text(card, rows, whole=query.feature is None), picture)


def _named(card: Scorecard, name: str) -> Characteristic:
    position = find_column(name, [feature.name for feature in card.features], "feature")
    if position not in card.used:
        raise InvalidInput(f"{quoted(card.features[position].name)} is not on the card.", "feature")
    return card.characteristics[card.used.index(position)]


def _in_rows(each: Characteristic) -> tuple[Floats, Floats]:
    """The good and the bad, scaled to add up to the rows, whatever the unit of the weights."""
    per_weight = sum(each.rows) / (sum(each.good) + sum(each.bad))
    return np.array(each.good) * per_weight, np.array(each.bad) * per_weight


def _rows(each: Characteristic) -> list[Json]:
    """A row for each bin that held loans or that a number can fall in."""
    bins = each.bins
    woe = weight_of_evidence(*_in_rows(each))
    return [
        {
            "feature": bins.feature.name,
            "bin": label,
            "n": each.rows[at],
            "bad_rate": each.bad[at] / (each.good[at] + each.bad[at]) if each.rows[at] else None,
            "woe": float(woe[at]),
            "points": each.points[at],
        }
        for at, label in enumerate(bins.labels())
        if each.rows[at] or at < bins.ordinary
    ]


def _about(each: Characteristic) -> Json:
    """A field as a whole. Its `edges` or `groups` can be edited and sent back as its rule."""
    bins, feature = each.bins, each.bins.feature
    groups: list[list[str]] = [[] for _ in range(bins.ordinary)]
    for level, group in zip(feature.levels, bins.groups, strict=True):
        groups[group].append(level)
    return {
        "feature": feature.name,
        "information_value": information_value(*_in_rows(each)),
        "average_points": each.points[bins.unseen],
        **({"groups": groups} if feature.is_category else {"edges": list(bins.edges)}),
    }


def _text(card: Scorecard, rows: Sequence[Json], whole: bool) -> str:
    scale = card.scale
    parts = [
        f"{scale.points:g} points mean {scale.odds:g} good to 1 bad, "
        f"and {scale.pdo:g} more double the odds.\n"
    ]
    if rows:
        starts = [
            at == 0 or row["feature"] != rows[at - 1]["feature"] for at, row in enumerate(rows)
        ]
        parts.append(text_table([_line(*pair) for pair in zip(rows, starts, strict=True)]))
    else:
        parts.append(f"No field is on the card. Everyone scores {card.base}.\n")
    if whole and card.left_off:
        off = [
            {"left off": e.feature, "IV": round(e.information_value, 3), "why": e.reason}
            for e in card.left_off
        ]
        parts.append(text_table(off))
    return "\n".join(parts)


def _line(row: Json, starts_field: bool) -> Json:
    label = row["bin"]
    return {
        "field": row["feature"] if starts_field else "",
        "bin": label if len(label) <= WIDEST_BIN else f"{label[: WIDEST_BIN - 1]}…",
        "points": row["points"],
        "loans": row["n"],
        "bad rate": "" if row["bad_rate"] is None else f"{row['bad_rate']:8.1%}",
        "WoE": f"{row['woe']:+.2f}",
    }


def _panel(rows: Sequence[Json]) -> Panel:
    names = [
        row["bin"] if row["bad_rate"] is None else f"{row['bad_rate']:.1%} bad: {row['bin']}"
        for row in rows
    ]
    bars = Series("", names, [row["points"] for row in rows], "horizontal_bars")
    return Panel(rows[0]["feature"], "points", "", [bars])


def _panel_without_fields(card: Scorecard) -> Panel:
    bars = Series("", ["everyone"], [card.base], "horizontal_bars")
    return Panel("No field is on the card", "points", "", [bars])
