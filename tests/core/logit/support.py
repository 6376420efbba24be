"""Fitting a logit and reading its analyses, in a line each."""

import numpy as np

from cartera.core.recipe import Recipe
from cartera.core.training import train
from tests.support.books import table_of
from tests.support.public import BOOKS, public_table


def fit_book(book, params=None, run=None, **recipe):
    recipe = {"target": "status", "bad": "bad", "holdout": 0} | recipe
    return train(table_of(**book), Recipe(family="logit", params=params or {}, **recipe), run=run)


def fit_public(name, params=None, table=None):
    book = BOOKS[name]
    recipe = Recipe(
        target=book.target, bad=book.bad, family="logit", holdout=0, params=params or {}
    )
    return train(table or public_table(book.file), recipe)


def view(study, name, **query):
    family = study.trained.family
    return getattr(family.part("views"), name)(study, family.analyses[name].query.parse(query))


def terms(study):
    return {row["term"]: row for row in view(study, "coefficients").data["rows"]}


def column(rows, name):
    return np.array([row[name] for row in rows])


def warned(study, code):
    return {w.feature: w.message for w in study.trained.warnings if w.code == code}


def for_r(book):
    """A book as JSON, with null for NaN."""
    return {k: [None if v != v else v for v in np.asarray(c).tolist()] for k, c in book.items()}


def complete(book):
    return book | {"debt": np.nan_to_num(book["debt"], nan=0.3)}


def outcomes(log_odds, rng):
    return np.where(rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds)), "bad", "good")
