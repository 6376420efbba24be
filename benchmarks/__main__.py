"""`python -m benchmarks [NAME ...]` runs `run()` of each module in `lines/`, or of those named."""

import multiprocessing
import pkgutil
import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks import lines
from benchmarks.report import HEADER, report


def main(names: list[str]) -> int:
    known = [module.name for module in pkgutil.iter_modules(lines.__path__)]
    if unknown := set(names) - set(known):
        raise SystemExit(f"No line {', '.join(unknown)}. The lines are {', '.join(known)}.")
    print(HEADER, flush=True)
    met = []
    for name in names or known:
        # A process for each, so that no peer's idle threads spin through the next one's timings.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            met.append(fresh.submit(report, name).result())
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
