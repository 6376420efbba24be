"""How soon the `cartera` command answers, beside importing pandas; and the demo's first run."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Result, seconds
from cartera.app.demo.tour import LOANS
from tests.client.commands import environment
from tests.support.server import ADMIN_KEY, Server

CARTERA = str(Path(sys.executable).with_name("cartera"))
PEER = 'python -c "import pandas"'
DEMO_SECONDS, DEMO_GOAL_SECONDS = 60, 15


def run() -> Iterator[Result]:
    yield from commands()
    yield demo()


def commands() -> Iterator[Result]:
    with TemporaryDirectory() as folder, Server(folder) as server:
        server.api.fit(server.api.upload(LOANS), name="loans", target="Status")
        env = _caching_in(folder, CARTERA_URL=server.url, CARTERA_KEY=ADMIN_KEY)
        _wait_for_quiet(server)
        pandas = seconds(lambda: _run(env, sys.executable, "-c", "import pandas"))
        for words in (["--help"], ["models"], ["cptable", "loans"]):
            ours = seconds(lambda words=words: _run(env, CARTERA, *words))
            yield Result(f"cartera {' '.join(words)}", PEER, ours, pandas, 1, 2)


def demo() -> Result:
    """Once, as on a new machine: no Python file and no kernel has been compiled."""
    with TemporaryDirectory() as folder:
        start = time.perf_counter()
        _run(_caching_in(folder, NUMBA_CACHE_DIR=folder), CARTERA, "demo", "--exit")
        ours = time.perf_counter() - start
    goal = DEMO_SECONDS / DEMO_GOAL_SECONDS
    return Result("cartera demo, first run", "a minute", ours, DEMO_SECONDS, 1, goal)


def _caching_in(folder: str, **settings: str) -> dict[str, str]:
    """Bytecode starts afresh, for ours and for the peer alike."""
    return environment(PYTHONPYCACHEPREFIX=folder, **settings)


def _wait_for_quiet(server: Server) -> None:
    """A new worker spends its first seconds loading every engine."""
    while max(child.cpu_percent(0.2) for child in server.children()) > 50:
        pass


def _run(env: dict[str, str], *command: str) -> None:
    subprocess.run(command, env=env, check=True, capture_output=True)
