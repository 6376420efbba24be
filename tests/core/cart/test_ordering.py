"""The order of rows with equal values, which decides ties where sums round."""

import numpy as np

from cartera.core.families.cart.fit import ordering
from cartera.core.families.cart.fit.ordering import order_as_in_r
from tests.support.r import run_r

# The outcome is the row's number, so a splitting function sees the order in which rows come.
SCRIPT = """
lapply(input$columns, function(x) {
  seen <- NULL
  method <- list(
    init = function(y, ...) list(y = c(y), numresp = 1, numy = 1, summary = function(...) ""),
    eval = function(y, wt, parms) list(label = 0, deviance = 1),
    split = function(y, wt, x, parms, continuous) {
      seen <<- y
      list(goodness = 0 * y[-1], direction = 1 + 0 * y[-1])
    })
  rpart(y ~ x, data.frame(y = seq_along(x) - 1, x), method = method, na.action = na.pass, xval = 0)
  seen
})
"""


def test_rows_come_in_the_order_that_rpart_shows():
    rng = np.random.default_rng(0)
    columns = [
        np.where(rng.random(rows) < 0.1, np.nan, rng.integers(-2, values, rows))
        for rows in (30, 31, 200, 5000)
        for values in (0, 3, 40)
    ]
    cells = [[None if np.isnan(value) else value for value in x.tolist()] for x in columns]
    for x, seen in zip(columns, run_r(SCRIPT, ["rpart"], columns=cells), strict=True):
        assert [row for row in order_as_in_r(x) if not np.isnan(x[row])] == seen


def test_a_column_on_which_the_quicksort_gives_up_is_still_sorted(monkeypatch):
    monkeypatch.setattr(ordering, "DEEPEST", 2)
    x = np.random.default_rng(0).normal(size=1000).round(1)
    rows = order_as_in_r(x)
    np.testing.assert_array_equal(x[rows], np.sort(x))
    np.testing.assert_array_equal(np.sort(rows), np.arange(len(x)))
