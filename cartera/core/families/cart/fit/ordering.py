"""The order in which R's trees meet the rows of a number.

Where sums round, the order of rows with equal values decides between equally good splits. A
splitting function of one's own is shown that order by rpart, and of the textbook quicksorts this
one reproduces it: Hoare's partition about a median of three, with insertion for short stretches.
"""

import numpy as np

from cartera.core.arrays import Floats, Ints
from cartera.core.families.cart.fit.compiled import kernel, step

LONGEST_INSERTED = 11
#: Only a contrived column needs more partitions, one inside another. It would take quadratic time.
DEEPEST = 200


def order_as_in_r(x: Floats) -> Ints:
    """The rows by rising value, with blanks among the zeros."""
    keys, rows = np.nan_to_num(x), np.arange(len(x))
    if _quicksort(keys, rows, np.empty((DEEPEST + 1, 3), np.int64)):
        return rows
    return rows[keys.argsort(kind="stable")]


@kernel
def _quicksort(keys: Floats, rows: Ints, pending: Ints) -> bool:
    """Sort `keys`, and `rows` with them. Gives up where it would nest deeper than `pending`."""
    pending[0, 0], pending[0, 1], pending[0, 2] = 0, len(keys) - 1, 0
    top = 0
    while top >= 0:
        first, last, depth = pending[top, 0], pending[top, 1], pending[top, 2]
        if last - first < LONGEST_INSERTED:
            _insertion_sort(keys, rows, first, last)
            top -= 1
        elif depth + 1 == len(pending):
            return False
        else:
            end, start = _partition(keys, rows, first, last)
            pending[top, 1], pending[top, 2] = end, depth + 1
            top += 1
            pending[top, 0], pending[top, 1], pending[top, 2] = start, last, depth + 1
    return True


@step
def _partition(keys: Floats, rows: Ints, first: int, last: int) -> tuple[int, int]:
    """Where the low stretch ends and the high one starts. The keys between are in place."""
    a, b, c = keys[first], keys[(first + last) // 2], keys[last]
    pivot = max(min(a, b), min(max(a, b), c))
    up, down = first, last
    while up < down:
        while keys[up] < pivot:
            up += 1
        while keys[down] > pivot:
            down -= 1
        if up < down:
            if keys[up] > keys[down]:
                _swap(keys, rows, up, down)
            up, down = up + 1, down - 1
    while down > first and keys[down] >= pivot:
        down -= 1
    while up < last and keys[up] <= pivot:
        up += 1
    return down, up


@step
def _insertion_sort(keys: Floats, rows: Ints, first: int, last: int) -> None:
    for end in range(first + 1, last + 1):
        place = end
        while place > first and keys[place - 1] > keys[place]:
            _swap(keys, rows, place - 1, place)
            place -= 1


@step
def _swap(keys: Floats, rows: Ints, one: int, other: int) -> None:
    keys[one], keys[other] = keys[other], keys[one]
    rows[one], rows[other] = rows[other], rows[one]
