import asyncio
from contextlib import suppress
from functools import cache

import sqlalchemy as sa
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from cartera.app.context import Analyst, App
from cartera.app.jobs.tables import OPEN_STATUSES, UNFINISHED, jobs
from cartera.app.observing.readiness import Probe
from cartera.app.problems import OUTAGES
from cartera.app.registry.service import VERSIONS
from cartera.core.errors import Unavailable

router = APIRouter(tags=["operations"])
_probe_of = cache(Probe)


@router.get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@router.get("/ready")
async def ready(app: App) -> dict[str, str]:
    """The database takes a commit, and every live model is loaded."""
    await _probe_of(app.engine).require_writable()
    # On a nearly full disk, the probe's small row may fit where a decision's does not.
    if app.scoring.is_failing:
        raise Unavailable("The latest decision could not be stored.")
    if not app.live.all_loaded:
        raise Unavailable("A live model cannot be loaded. The server's log has the cause.")
    return {"status": "ready"}


@router.get("/metrics", response_class=Response)
async def metrics(app: App, caller: Analyst) -> Response:
    """For Prometheus: the sums over this server's processes, and what the database holds now."""
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    # The counters matter most while the database is away.
    with suppress(Unavailable, *OUTAGES):
        await _probe_of(app.engine).require_writable()
        registry.register(await asyncio.to_thread(_Stored, app.engine))
    return Response(
        await asyncio.to_thread(generate_latest, registry), media_type=CONTENT_TYPE_LATEST
    )


class _Stored(Collector):
    def __init__(self, engine: sa.Engine) -> None:
        waiting = GaugeMetricFamily("cartera_jobs", "Unfinished jobs.", labels=["status"])
        live = GaugeMetricFamily(
            "cartera_live_version", "Each name's live version.", labels=["name", "model_id"]
        )
        with engine.connect() as db:
            statuses = db.scalars(sa.select(jobs.c.status).where(UNFINISHED)).all()
            for version in db.execute(VERSIONS.where(VERSIONS.selected_columns.live)):
                live.add_metric([version.name, version.id], version.version)
        for status in OPEN_STATUSES:
            waiting.add_metric([status], statuses.count(status))
        self._metrics: list[Metric] = [waiting, live]

    def collect(self) -> list[Metric]:
        return self._metrics
