"""The least of a quadratic whose variables may not be negative."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from cartera.core.arrays import Bools, Floats

TOLERANCE = 1e-9
PATIENCE = 3


def minimise(curvature: Floats, pull: Floats, bounded: Bools, start: Floats) -> Floats:
    """argmin ½ x'·curvature·x − pull'x, with x ≥ 0 where `bounded`.

    Block principal pivoting (Júdice and Pires): guess from `start` which variables are 0, solve
    for the others, and swap all the wrong guesses. When that stops helping, swap only the last,
    which always ends.
    """
    free = ~bounded | (start > 0)
    fewest, patience = len(pull) + 1, PATIENCE
    while True:
        x = np.zeros(len(pull))
        factor = cho_factor(curvature[free][:, free], check_finite=False)
        x[free] = cho_solve(factor, pull[free], check_finite=False)
        slope = (curvature @ x - pull) / curvature.diagonal()
        wrong = np.flatnonzero(bounded & (np.where(free, x, slope) < -TOLERANCE))
        if len(wrong) == 0:
            return np.where(bounded, np.maximum(x, 0), x)
        patience = PATIENCE if len(wrong) < fewest else patience - 1
        fewest = min(fewest, len(wrong))
        free[wrong if patience > 0 else wrong[-1]] ^= True
