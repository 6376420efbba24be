"""The scorecard's held-out AUC, beside that of optbinning's."""

from collections.abc import Iterator

from benchmarks.accuracy import accuracy_results
from benchmarks.harness import Result

OPTBINNING = {"german": 0.786, "hmeq": 0.911, "heloc": 0.795, "taiwan": 0.769, "gmsc": 0.857}


def run() -> Iterator[Result]:
    yield from accuracy_results("scorecard", "optbinning", OPTBINNING, 0.005, mean=(0.827, 0.835))
