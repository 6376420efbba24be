"""Products with the design matrix X, which has a 1 at each of a loan's rungs and is never built.

`rungs` is (rows, ladders), rising along a row. They are read as unsigned, which spares each look-up
the test for a negative index.
"""

import numpy as np
from numba import njit

from cartera.core.arrays import Floats, Ints


@njit(cache=True, nogil=True)
def sum_of_rungs(rungs: Ints, values: Floats, out: Floats) -> None:
    """out = X·values."""
    for row in range(len(rungs)):
        total = 0.0
        for ladder in range(rungs.shape[1]):
            total += values[np.uint16(rungs[row, ladder])]
        out[row] = total


@njit(cache=True, nogil=True)
def add_by_rung(rungs: Ints, amounts: Floats, sums: Floats) -> None:
    """sums += X'·amounts."""
    for row in range(len(rungs)):
        amount = amounts[row]
        for ladder in range(rungs.shape[1]):
            sums[np.uint16(rungs[row, ladder])] += amount


@njit(cache=True, nogil=True)
def add_by_pair(rungs: Ints, amounts: Floats, sums: Floats) -> None:
    """sums += the lower triangle of X'·diag(amounts)·X."""
    for row in range(len(rungs)):
        amount = amounts[row]
        for ladder in range(rungs.shape[1]):
            line = np.uint16(rungs[row, ladder])
            for other in range(ladder + 1):
                sums[line, np.uint16(rungs[row, other])] += amount
