"""Each family's default fit, from 100,000 rows to 1,000,000, against itself."""

import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor

import psutil

from benchmarks.books import made_up_book
from benchmarks.harness import Result, seconds
from cartera.app.processes import SPAWN
from cartera.core.catalog import NAMES
from cartera.core.recipe import Recipe
from cartera.core.tables.reader import table_from_arrow
from cartera.core.training import train

SMALL, LARGE = 100_000, 1_000_000


def run() -> Iterator[Result]:
    seed = secrets.randbits(32)
    for family in NAMES:
        # A process for each size, so that neither inherits the other's memory.
        with ProcessPoolExecutor(1, SPAWN, max_tasks_per_child=1) as fresh:
            small, large = fresh.map(_cost, [family] * 2, [SMALL, LARGE], [seed] * 2)
        work, peer = f"{family}, 1,000,000 rows", "itself on 100,000"
        yield Result(f"{work}, time", peer, large[0], small[0], 1 / 13)
        yield Result(f"{work}, memory", peer, large[1], small[1], 1 / 10, unit="MB")


def _cost(family: str, rows: int, seed: int) -> tuple[float, float]:
    """The seconds of a fit, and the megabytes of its process at their peak."""
    table = table_from_arrow(made_up_book(rows, seed))
    recipe = Recipe(target="status", bad="bad", family=family)
    peak = _peak_memory(lambda: train(table, recipe))
    return seconds(lambda: train(table, recipe), warm=True), peak / 1e6


def _peak_memory(work: Callable[[], object]) -> int:
    process, working = psutil.Process(), threading.Thread(target=work)
    working.start()
    peak = 0
    while working.is_alive():
        peak = max(peak, process.memory_info().rss)
        working.join(0.002)
    return peak
