"""The models that are exported, and applicants on whom an export could go wrong."""

import sys

import numpy as np

from cartera.core.exports.description import Fork, Ramp, Steps
from cartera.core.exports.writing import describe
from cartera.core.recipe import Recipe
from cartera.core.training import train

#: Every one has SQL and PMML.
MODELS = {
    "tree": ("cart", {}),
    "deep tree": ("cart", {"method": "class", "cp": 0, "minsplit": 2, "xval": 0}),
    "logit": ("logit", {}),
    "scorecard": ("scorecard", {}),
    "naive bayes": ("naive_bayes", {}),
    "network": ("mlp", {"hidden": [6, 3], "max_epochs": 10}),
}
EXTREMES = (0.0, 5e-324, -5e-324, 1e-300, 1e308, -1e308, sys.float_info.max)


def fitted(table, family, params=None, **recipe):
    recipe = {"target": "status", "bad": "bad"} | recipe
    return train(table, Recipe(family=family, params=params or {}, **recipe))


def rows_of(table, trained):
    names = [feature.name for feature in trained.features]
    return [{name: row[name] for name in names} for row in table.records(0, table.rows)]


def with_gaps(rows, seed=0):
    """The rows again, with a third of the values blank and a tenth of the levels unseen."""
    rng = np.random.default_rng(seed)

    def spoiled(value, luck):
        return None if luck < 1 / 3 else "boat" if luck > 0.9 and isinstance(value, str) else value

    return [{name: spoiled(value, rng.random()) for name, value in row.items()} for row in rows]


def on_edges(trained, rows, each=3):
    """Rows with one number on a threshold, an edge, a knot or a code, or one bit to either side."""
    rng, found = np.random.default_rng(0), []
    for name, edge in _edges(trained):
        for row in rng.choice(rows, each):
            beside = np.nextafter(edge, [-np.inf, edge, np.inf])
            found += [row | {name: value} for value in beside.tolist()]
    return found


def at_extremes(trained, rows):
    numbers = [feature.name for feature in trained.features if not feature.is_category]
    blank = dict.fromkeys(rows[0])
    return [blank, *(rows[0] | {name: value} for name in numbers for value in EXTREMES)]


def _edges(trained):
    model = describe(trained)
    edges = {(f.name, code) for f in trained.features for code in f.special}
    if isinstance(model, Fork):
        asked = [question for fork in model.walk() for question, _ in fork.questions]
        edges |= {(q.feature.name, q.threshold) for q in asked if q.asks in ("below", "at_least")}
        return sorted(edges)
    for lookup in model.score.lookups:
        match lookup.otherwise:
            case Steps(places) | Ramp(places):
                edges |= {(lookup.feature.name, place) for place in places}
    return sorted(edges)
