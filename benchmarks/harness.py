"""Timing ours beside a peer's, and reporting the ratio against its target."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

RUNS = 5


@dataclass(frozen=True)
class Result:
    """One line of the report. It is met when `score` reaches `target`."""

    work: str
    peer: str
    ours: float
    theirs: float
    target: float
    goal: float | None = None
    #: "s" and "MB" are better low; "/s" and "AUC" are better high.
    unit: str = "s"

    @property
    def score(self) -> float:
        """How many times better than the peer we are; for accuracy, the AUC itself."""
        if self.unit == "AUC":
            return self.ours
        return self.ours / self.theirs if self.unit == "/s" else self.theirs / self.ours

    @property
    def met(self) -> bool:
        return self.score >= self.target


def seconds(work: Callable[[], object], runs: int = RUNS, warm: bool = False) -> float:
    """The median wall time of `work`, after a warm-up unless it is `warm` already."""
    if not warm:
        work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def r_seconds(setup: str, work: str, runs: int = RUNS) -> float:
    """The same for an R expression, without R's start or `setup`."""
    script = f"""{setup}
        work <- function() {{ {work} }}
        invisible(work())
        cat(median(replicate({runs}, system.time(work())[["elapsed"]])))"""
    done = subprocess.run(
        ["Rscript", "-"], input=script, capture_output=True, text=True, check=True
    )
    return float(done.stdout.split()[-1])


def public_file(name: str) -> Path:
    if "CARTERA_TEST_DATA" not in os.environ:
        raise SystemExit("Set CARTERA_TEST_DATA to the folder of public credit data.")
    return Path(os.environ["CARTERA_TEST_DATA"]) / name
