"""`python -m benchmarks [NAME ...]` runs `run()` of each module in `lines/`, or of those named."""

import pkgutil
import sys
from importlib import import_module

from benchmarks import lines
from benchmarks.harness import Result


def row(result: Result) -> str:
    times = "" if result.unit == "AUC" else "×"
    cells = [
        result.work,
        result.peer,
        f"{result.ours:.4g} {result.unit}",
        f"{result.theirs:.4g} {result.unit}",
        f"{result.score:.3g}{times}",
        f"{result.target:.3g}{times}",
        f"{result.goal:.3g}{times}" if result.goal else "",
        "met" if result.met else "MISSED",
    ]
    return f"| {' | '.join(cells)} |"


def main(names: list[str]) -> int:
    known = [module.name for module in pkgutil.iter_modules(lines.__path__)]
    if unknown := set(names) - set(known):
        raise SystemExit(f"No line {', '.join(unknown)}. The lines are {', '.join(known)}.")
    print("| work | peer | ours | theirs | result | target | goal | |\n" + "|---" * 8 + "|")
    missed = 0
    for name in names or known:
        for result in import_module(f"{lines.__name__}.{name}").run():
            print(row(result), flush=True)
            missed += not result.met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
