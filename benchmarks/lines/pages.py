"""Each page with 1,000 models and 1,000,000 decisions stored, beside a nearly empty database."""

import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import sqlalchemy as sa

from benchmarks.harness import Result, public_file
from cartera.app.audit.tables import audit
from cartera.app.db import connect, new_id
from cartera.app.decisions.ids import WRITERS
from cartera.app.decisions.tables import decisions
from cartera.app.jobs.tables import jobs
from cartera.app.registry.tables import artefacts, models, names
from cartera.app.settings import Settings
from tests.support.server import Api, Server
from tests.web.pages import signed_in

MODELS, DECISIONS = 1000, 1_000_000
PAGES = (
    *("", "/datasets", "/datasets/{dataset_id}", "/models", "/models?live=true", "/comparisons"),
    *("/models/{id}", "/models/{id}/revisions/prune", "/models/{id}/analyses/roc"),
    *("/models/{id}/policy", "/models/{id}/try", "/models/{id}/monitoring/fairness"),
    *("/decisions", "/decisions?find=APP-1", "/decisions/{decision_id}", "/audit", "/keys"),
)
#: These sum up every decision of the version, so they are timed as a line of their own.
SUMMARIES = ("/models/{id}/monitoring/drift", "/models/{id}/monitoring/backtest")
PEER = "the same page, nearly empty"


def run() -> Iterator[Result]:
    with TemporaryDirectory() as name:
        yield from measure(Path(name), prepare(Path(name)))


def prepare(folder: Path) -> dict:
    """Two data folders that differ only in how much they hold, and the ids that they share."""
    (folder / "empty").mkdir()
    with Server(folder / "empty") as server:
        api = server.api
        dataset = api.upload(public_file("german/german.csv"))
        model = api.fit(dataset, name="german", target="class", promote=True)
        applicant = api.read(f"/models/{model['id']}/schema")["examples"][0]
        decision = api.score(model, applicant, reference="APP-1")
    shutil.copytree(folder / "empty", folder / "full")
    engine = connect(Settings(data_dir=folder / "full" / "data", database_url=None))
    with engine.begin() as db:
        _copy_model(db)
        _copy_decision(db)
    engine.dispose()
    return model | {"decision_id": decision["decision_id"]}


def measure(folder: Path, ids: dict) -> Iterator[Result]:
    options = ["--no-jobs"]
    with Server(folder / "full", None, options) as a, Server(folder / "empty", None, options) as b:
        browsers = signed_in(a.api), signed_in(b.api)
        for kind, pages, runs in [("page", PAGES, 15), ("summary of the log", SUMMARIES, 5)]:
            times = {page: _seconds(browsers, f"/ui{page}".format(**ids), runs) for page in pages}
            worst = max(times, key=lambda page: times[page][0] / times[page][1])
            yield Result(f"the {kind} that slows most, /ui{worst}", PEER, *times[worst], 0.5, 1)


def _seconds(browsers: tuple[Api, Api], path: str, runs: int) -> list[float]:
    """Each one's median after a warm-up. They take turns, so that noise falls on both."""

    def once(browser: Api) -> float:
        start = time.perf_counter()
        browser.get(path).raise_for_status()
        return time.perf_counter() - start

    turns = [[once(browser) for browser in browsers] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*turns[1:], strict=True)]


def _copy_model(db: sa.Connection) -> None:
    ids = [new_id("mdl") for _ in range(MODELS - 1)]
    for table, key in [(models, "id"), (artefacts, "model_id"), (jobs, "id"), (audit, "subject")]:
        row = db.execute(table.select().where(table.c[key].startswith("mdl_"))).first()._asdict()
        row.pop("id", None)
        copies = [row | {key: id} for id in ids]
        if table is models:
            copies = [copy | {"version": number} for number, copy in enumerate(copies, 2)]
        db.execute(table.insert(), copies)
    db.execute(names.update().values(latest_version=MODELS))


def _copy_decision(db: sa.Connection) -> None:
    """One a second, going back from the real one."""
    steps = sa.select(sa.literal(1).label("n")).cte(recursive=True)
    steps = steps.union_all(sa.select(steps.c.n + 1).where(steps.c.n < DECISIONS - 1))
    own = {
        "id": decisions.c.id - steps.c.n * (1_000_000 * WRITERS),
        "reference": "OLD-" + sa.cast(steps.c.n, sa.Text),
    }
    columns = [own.get(column.name, column) for column in decisions.c]
    copies = sa.select(*columns).join_from(decisions, steps, sa.true())
    db.execute(decisions.insert().from_select(list(decisions.c), copies))
