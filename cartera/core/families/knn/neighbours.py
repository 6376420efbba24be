"""Finding the nearest points, with the same result in any batch.

Coordinates are whole numbers, small enough that every sum of their products is exact in single
precision. So the order in which BLAS adds them up cannot change a distance.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cartera.core.arrays import Floats
from cartera.core.grid import in_blocks

#: No point is further than this from the origin, which keeps each partial sum under 2²⁴.
RADIUS = 2300

#: (points, axes)
Points = NDArray[np.int16]


class Neighbours:
    """Past loans, or groups of them, as points."""

    def __init__(self, points: Points, good: Floats, bad: Floats) -> None:
        """`good` and `bad` are the weight of each at a point."""
        self.points, self.good, self.bad = points, good, bad
        self._axes = np.ascontiguousarray(points.T, dtype=np.float32)
        self._lengths = np.square(self._axes).sum(axis=0)
        self._axes *= -2

    def __len__(self) -> int:
        return len(self.points)

    def votes(self, queries: Floats | Points, counts: Sequence[int]) -> Floats:
        """(queries, counts) the bad share of that many nearest points, for rising `counts`.

        Points that tie with the last one vote too, so the order of the book does not matter.
        """
        room = min(len(self) // 4 + 1, 2**12)
        return in_blocks(lambda block: self._votes(block, counts), np.asarray(queries), room)

    def _votes(self, queries: Floats, counts: Sequence[int]) -> Floats:
        distances = self._distances(queries)
        nearest = np.partition(distances, counts[-1] - 1, axis=1)[:, : counts[-1]]
        if len(counts) > 1:
            nearest.sort(axis=1)
        found = np.flatnonzero(distances <= nearest[:, -1:])
        shares = np.empty((len(queries), len(counts)))
        for column in reversed(range(len(counts))):
            query = found // len(self)
            point = found - query * len(self)
            bad = np.bincount(query, self.bad.take(point))
            shares[:, column] = bad / (bad + np.bincount(query, self.good.take(point)))
            if column > 0:
                found = found[distances.take(found) <= nearest[:, counts[column - 1] - 1][query]]
        return shares

    def _distances(self, queries: Floats) -> NDArray[np.int32]:
        """(queries, points) squared distances, less each query's own squared length."""
        distances = queries.astype(np.float32) @ self._axes
        distances += self._lengths
        return distances.astype(np.int32)
