"""The coefficients, and how their fields were chosen. Neither needs the training rows."""

from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.special import ndtr, ndtri

from cartera.core.arrays import Json
from cartera.core.families.logit.model import LogitModel, Term
from cartera.core.families.logit.params import CoefficientsQuery, LogitParams
from cartera.core.features import Feature
from cartera.core.schema import Strict
from cartera.core.study import Study
from cartera.core.views import Chart, Panel, Series, View

MOST_BARS = 40


def coefficients(study: Study, query: CoefficientsQuery) -> View:
    model = cast(LogitModel, study.trained.model)
    features, quantile = model.features, -float(ndtri((1 - query.confidence) / 2))
    rows = [_row(term, features, quantile) for term in model.estimated]
    data = {
        "rows": rows,
        "confidence": query.confidence,
        "penalty": model.penalty,
        "references": {
            features[term.feature].name: term.level(features)
            for term in model.terms
            if term.role == "reference" and term.kind != "number"
        },
        "filled_with": {
            features[term.feature].name: features[term.feature].typical
            for term in model.terms
            if term.kind in ("blank", "special") and not features[term.feature].is_category
        },
        "dropped": [term.name(features) for term in model.terms if term.role == "collinear"],
    }
    strongest = sorted(rows[1:], key=lambda row: -row["wald"])[:MOST_BARS]
    bars = Series(
        "", [r["term"] for r in strongest], [r["z"] for r in strongest], "horizontal_bars"
    )
    picture = Chart([Panel("The strongest terms", "z: above 0 raises the risk", "", [bars])])
    return View(data, [_flat(row) for row in rows], picture=picture)


def selection(study: Study, query: Strict) -> View:
    model, params = cast(LogitModel, study.trained.model), cast(LogitParams, study.params)
    is_subsets = params.selection == "best_subset"
    data = {
        "selection": params.selection,
        "criterion": None if params.selection == "none" else params.criterion,
        "forced": params.force,
        "features": [model.features[at].name for at in model.used],
        "steps": [] if is_subsets else model.trace,
        "subsets": model.trace if is_subsets else [],
    }
    along = "terms" if is_subsets else "step"
    measure = "deviance" if params.criterion == "lr" else params.criterion
    x, y = [line[along] for line in model.trace], [line[measure] for line in model.trace]
    series = Series("", x, y, "points" if is_subsets else "line")
    label = {"aic": "AIC", "bic": "BIC", "cp": "Mallows' Cp"}.get(measure, "Deviance")
    panel = Panel("Selection", along.capitalize(), label, [series])
    return View(data, model.trace, picture=Chart([panel]) if model.trace else None)


def _row(term: Term, features: Sequence[Feature], quantile: float) -> Json:
    z = term.estimate / term.std_error if term.std_error else 0.0
    ci = [term.estimate - quantile * term.std_error, term.estimate + quantile * term.std_error]
    with np.errstate(over="ignore"):
        odds_ratio, *odds_ratio_ci = np.exp([term.estimate, *ci]).tolist()
    return {
        "term": term.name(features),
        "feature": None if term.kind == "intercept" else features[term.feature].name,
        "level": term.level(features),
        "estimate": term.estimate,
        "std_error": term.std_error,
        "z": z,
        "wald": z * z,
        "p": float(2 * ndtr(-abs(z))),
        "ci": ci,
        "odds_ratio": odds_ratio,
        "odds_ratio_ci": odds_ratio_ci,
    }


def _flat(row: Json) -> Json:
    """With each end of an interval in a column of its own."""
    flat: Json = {}
    for name, value in row.items():
        if isinstance(value, list):
            flat[f"{name}_low"], flat[f"{name}_high"] = value
        else:
            flat[name] = value
    return flat
