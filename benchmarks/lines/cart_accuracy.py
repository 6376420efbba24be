"""The default tree's held-out AUC, beside the best of rpart's tuned settings."""

from collections.abc import Iterator

from benchmarks.accuracy import accuracy_results
from benchmarks.harness import Result

TUNED_RPART = {"german": 0.710, "hmeq": 0.818, "heloc": 0.765, "taiwan": 0.761, "gmsc": 0.852}


def run() -> Iterator[Result]:
    yield from accuracy_results("cart", "tuned rpart", TUNED_RPART, slack=0.003, mean=(0.8, 0.81))
