"""The flat form of a tree, which the grower writes and the artefact stores."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

#: Where a split sends a row. `NEITHER` means that it cannot tell.
LEFT, NEITHER, RIGHT = -1, 0, 1

#: A parent comes before its children, and a right child directly after the left.
NODE = np.dtype(
    [
        ("id", np.int64),  # the root is 1, and node k has children 2k and 2k + 1
        ("parent", np.int64),  # the root is its own
        ("left", np.int64),  # 0 in a leaf
        ("n", np.int64),
        ("risk", np.float64),
        ("complexity", np.float64),
        ("split", np.int64),  # its primary split, followed by the competitors and the surrogates
        ("competitors", np.int64),
        ("surrogates", np.int64),
        ("majority", np.int64),  # the side for a row that none of its splits can place
    ]
)

SPLIT = np.dtype(
    [
        ("feature", np.int64),
        ("threshold", np.float64),
        ("below", np.int64),  # the side for a number under the threshold
        ("above", np.int64),
        ("blank", np.int64),
        ("levels", np.int64),  # where a category's sides, one for each level, start in their pool
        ("merit", np.float64),  # the gain; for a surrogate, the agreement
        ("adjusted", np.float64),  # a surrogate's agreement beyond the majority's
    ]
)
