"""The logit's held-out AUC, beside a plain logistic regression's."""

from collections.abc import Iterator

from benchmarks.accuracy import accuracy_results
from benchmarks.harness import Result

PLAIN_LOGIT = {"german": 0.776, "hmeq": 0.906, "heloc": 0.781, "taiwan": 0.723, "gmsc": 0.698}


def run() -> Iterator[Result]:
    yield from accuracy_results("logit", "a plain logit", PLAIN_LOGIT, slack=0.003)
