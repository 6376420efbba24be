"""What an analyst may ask of naive Bayes."""

from typing import Literal

from cartera.core.family import Params


class NaiveBayesParams(Params):
    numeric: Literal["binned", "gaussian"] = "binned"
    """Cut each number into bins, or take it as normal within each class, as R's e1071 does."""
    calibrate: bool = True
    """Turn the score into a PD on held-out folds. Raw, correlated fields are counted twice."""
