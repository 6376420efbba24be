"""On real loans, every export gives the PD that is served."""

from functools import cache

import pytest

from tests.core.exports.cases import MODELS, at_extremes, fitted, on_edges, rows_of, with_gaps
from tests.core.exports.engines import ENGINES, assert_agrees
from tests.support.public import BOOKS, public_table

SPECIAL = {"german": [], "hmeq": [], "heloc": [-7, -8, -9]}


@cache
def case(name, model):
    book = BOOKS[name]
    table = public_table(book.file)
    study = fitted(
        table, *MODELS[model], target=book.target, bad=book.bad, special_values=SPECIAL[name]
    )
    trained, rows = study.trained, rows_of(table, study.trained)
    awkward = with_gaps(rows[:500]) + on_edges(trained, rows[:50], 1)[:900]
    return study, rows + awkward + at_extremes(trained, rows)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("name", SPECIAL)
def test_every_row_gets_the_served_pd(name, model, engine, request):
    assert_agrees(engine, *case(name, model), request)
