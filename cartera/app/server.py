"""Running the API, with a job worker beside it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import uvicorn

from cartera.app.db import connect
from cartera.app.keys.admin_key import admin_key, admin_key_file
from cartera.app.migrate import migrate
from cartera.app.observing.logs import log_as_json, logger
from cartera.app.processes import SPAWN, stand_behind_scoring
from cartera.app.settings import Settings


def serve(host: str, port: int, workers: int, jobs: bool) -> None:
    settings = Settings()
    log_as_json()
    engine = connect(settings)
    migrate(engine)
    engine.dispose()
    _start_metrics_afresh(settings.folder(f"metrics-{port}"))
    admin_key(settings)
    if not settings.admin_key:
        logger.info("The admin key is in %s", admin_key_file(settings))
    logger.info("Serving on http://%s:%d", host, port)
    with worker_beside(warm_up=True) if jobs else nullcontext():
        uvicorn.run(
            "cartera.app.main:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            log_level="warning",
            log_config=None,
            # A query string may hold an applicant's reference.
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=20,
        )


def run_worker(warm_up: bool = True) -> None:
    log_as_json()
    stand_behind_scoring()
    # Imported late: the API process has no use for the engines.
    from cartera.app.worker import work

    try:
        work(Settings(), warm_up)
    except KeyboardInterrupt:
        # Python would otherwise wait for the running fit. Its job starts again elsewhere.
        os._exit(130)


def _start_metrics_afresh(folder: Path) -> None:
    """prometheus-client reads this variable when it is imported, in each API process."""
    for stale in folder.iterdir():
        stale.unlink()
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


@contextmanager
def worker_beside(warm_up: bool) -> Iterator[None]:
    """Keep one worker alive, starting another whenever it dies."""
    closing = threading.Event()

    def supervise() -> None:
        while not closing.is_set():
            worker = SPAWN.Process(
                target=run_worker, args=(warm_up,), name="cartera-worker", daemon=True
            )
            worker.start()
            worker.join()
            if not closing.wait(1):
                logger.warning("The worker ended with code %s. Starting another.", worker.exitcode)

    threading.Thread(target=supervise, daemon=True).start()
    try:
        yield
    finally:
        closing.set()
