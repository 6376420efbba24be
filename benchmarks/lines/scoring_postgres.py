"""`POST /score` on Postgres, which shares the two cores with the server and the load."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import german
from benchmarks.harness import Result
from benchmarks.lines.scoring import against_commits, busy_and_alone
from tests.support.postgres import Postgres


def run() -> Iterator[Result]:
    with TemporaryDirectory() as name, Postgres() as postgres:
        folder = Path(name)
        with german.onnx_peer(folder, postgres.new_database()) as url:
            theirs = busy_and_alone(url, folder)
        server = german.with_live_model(folder, postgres.new_database())
        with german.ours(server, "--no-jobs") as (url, _, _):
            ours = busy_and_alone(url, folder)
    yield from against_commits("Postgres", ours, theirs)
