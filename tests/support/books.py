"""Small made-up tables."""

import numpy as np
import pyarrow as pa

from cartera.core.tables.table import Column, Table


def table_of(**columns):
    """A table from lists or arrays: strings are categories, and None or NaN is blank."""
    return Table([_column(name, values) for name, values in columns.items()])


def _column(name, values):
    array = pa.chunked_array([pa.array(values, from_pandas=True)])
    if pa.types.is_string(array.type) or pa.types.is_large_string(array.type):
        return Column(name, "category", array.cast(pa.string()).dictionary_encode())
    return Column(name, "number", array.cast(pa.float64()))


def loan_book(rows=2000, seed=0, intercept=-1.5):
    """Columns of a book whose risk truly rises with debt, renting and having no guarantor."""
    rng = np.random.default_rng(seed)
    income = np.round(rng.lognormal(10, 0.5, rows), 2)
    debt = np.round(rng.beta(2, 4, rows), 4)
    age = rng.integers(18, 75, rows)
    home = rng.choice(["own", "rent", "parents"], rows, p=[0.5, 0.35, 0.15])
    guarantor = rng.choice(["yes", "no"], rows, p=[0.4, 0.6])
    log_odds = (
        intercept
        + 5 * (debt - 1 / 3)
        - 1.2 * (np.log(income) - 10)
        - 0.03 * (age - 45)
        + 1.0 * (home == "rent")
        - 1.4 * (guarantor == "yes")
    )
    bad = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    return {
        "income": income,
        "debt": np.where(rng.random(rows) < 0.1, np.nan, debt),
        "age": age,
        "home": home,
        "guarantor": guarantor,
        "status": np.where(bad, "bad", "good"),
    }


def applicants_of(book):
    """A book's rows as `/score` takes them, without the outcome."""
    columns = {
        name: np.asarray(values).tolist() for name, values in book.items() if name != "status"
    }
    rows = zip(*columns.values(), strict=True)
    return [{k: None if v != v else v for k, v in zip(columns, row, strict=True)} for row in rows]
