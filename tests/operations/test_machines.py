"""Two servers and two workers, each with a data folder of its own, share Postgres and S3."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest
import sqlalchemy as sa

from cartera.app.blobs import Blobs
from cartera.app.db import now
from cartera.app.jobs.tables import jobs
from tests.api.applicants import SAFE
from tests.operations import scenes
from tests.support.books import applicants_of, loan_book
from tests.support.s3 import S3
from tests.support.server import Server, eventually, unique


@pytest.fixture(scope="module")
def site(postgres, tmp_path_factory):
    """All four start at once, on an empty database."""
    new_folder = tmp_path_factory.mktemp
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        s3 = stack.enter_context(S3(new_folder("s3")))
        shared = s3.settings | {"CARTERA_DATABASE_URL": postgres.new_database()}
        workers = [
            stack.enter_context(scenes.lone_worker(new_folder("worker") / "own", shared))
            for _ in range(2)
        ]
        servers = [Server(new_folder("api"), options=["--no-jobs"], **shared) for _ in range(2)]
        here, there = pool.map(stack.enter_context, servers)
        loans = here.api.upload(loan_book())
        yield SimpleNamespace(
            s3=s3, workers=workers, server=here, here=here.api, there=there.api, loans=loans
        )
    for server in servers:
        assert "Traceback" not in server.log.read_text()
        assert not (server.folder / "data" / "files").exists()


def test_fits_that_finish_together_get_distinct_versions(site):
    name = unique("model")
    with ThreadPoolExecutor(8) as pool:
        fits = pool.map(
            lambda api: api.fit(site.loans, name=name, family="logit"), [site.here, site.there] * 4
        )
    assert sorted(fit["version"] for fit in fits) == list(range(1, 9))


def test_any_server_serves_any_model_and_any_batch(site):
    # Wide enough that the model's arrays go to S3 and not to the database.
    noise = np.random.default_rng(0).integers(0, 1000, (600, 4000))
    book = loan_book(4000) | {f"x{at}": column for at, column in enumerate(noise)}
    applicant = applicants_of({name: column[:1] for name, column in book.items()})[0]
    knn = {"family": "knn", "params": {"k": 5, "calibrate": False}, "holdout": 0}
    model = site.here.fit(site.here.upload(book), **knn)
    assert f"models/{model['id']}.npz" in site.s3.stored()
    assert site.there.score(model, applicant)["pd"] == site.here.score(model, applicant)["pd"]
    name = site.here.fit(site.loans, family="logit", promote=True)["name"]
    batch = site.there.send_file("/batches", loan_book(50), model=name)
    results = site.here.results_of(batch)
    assert len(results) == 50
    assert results == site.there.results_of(batch)
    assert site.here.read(f"/decisions/{results[0]['decision_id']}")["pd"] == float(
        results[0]["pd"]
    )


def test_a_promotion_and_a_revoked_key_hold_everywhere(site):
    name = site.here.fit(site.loans, family="logit", promote=True)["name"]
    scorer = site.there.with_role("scorer")
    assert scorer.score(name, SAFE)["model"]["version"] == 1
    site.here.fit(site.loans, name=name, family="logit", promote=True)
    eventually(lambda: scorer.score(name, SAFE)["model"]["version"] == 2)
    site.here.ask("DELETE", f"/keys/{scorer.key_id}", status=204)
    eventually(lambda: scorer.get("/decisions").status_code == 401)


def test_a_file_on_s3_is_replaced_whole_or_not_at_all(site, monkeypatch):
    for name, value in site.s3.settings.items():
        monkeypatch.setenv(name, value)
    blobs, before = Blobs(scenes.settings_of(site.server)), site.s3.stored()
    blobs.write("some/file", b"first")

    def write_half():
        with blobs.create("some/file") as stream:
            stream.write(b"half")
            raise MemoryError

    with pytest.raises(MemoryError):
        write_half()
    assert blobs.read("some/file") == b"first"
    assert "some/file" in blobs.unchanged_since(now())
    for _ in range(2):
        blobs.delete_folder("some")
        blobs.delete("some/file")
    assert site.s3.stored() == before
    with pytest.raises(FileNotFoundError):
        blobs.open("some/file")


def test_a_dead_workers_batch_is_taken_over_and_logged_once(site):
    """The last test here: it leaves one worker."""
    model = site.here.fit(site.loans, family="logit", promote=True)
    batch = scenes.send_batch(site.here, model).json()
    eventually(lambda: scenes.rows_logged(site.server, batch))
    holder = sa.text(
        f"SELECT executor_id FROM dbos.workflow_status WHERE workflow_uuid = '{batch['id']}'"
    )
    pid = scenes.scalar(site.server, holder).split("-")[-2]
    (worker,) = (worker for worker in site.workers if worker.pid == int(pid))
    worker.kill()
    assert site.there.read(f"/batches/{batch['id']}", wait=300)["status"] == "ready"
    assert scenes.scalar(site.server, sa.select(jobs.c.attempts).filter_by(id=batch["id"])) == 2
    assert scenes.rows_logged(site.server, batch) == scenes.BATCH_ROWS
    eventually(lambda: all("/2/" in key for key in site.s3.stored() if batch["id"] in key))
