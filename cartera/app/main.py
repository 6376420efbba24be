"""The API, put together."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

import sqlalchemy as sa
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from cartera.app.audit import routes as audit
from cartera.app.batches import routes as batches
from cartera.app.comparisons import routes as comparisons
from cartera.app.context import Services
from cartera.app.datasets import routes as datasets
from cartera.app.decisions import routes as decisions
from cartera.app.erasure import routes as erasure
from cartera.app.exports import routes as exports
from cartera.app.fits import routes as fits
from cartera.app.gate import DOCS_ASSETS, Gate
from cartera.app.jobs import routes as jobs
from cartera.app.keys import routes as keys
from cartera.app.monitoring import routes as monitoring
from cartera.app.observing import routes as observing
from cartera.app.observing.logs import log_as_json
from cartera.app.observing.middleware import Observed
from cartera.app.outcomes import routes as outcomes
from cartera.app.policies import routes as policies
from cartera.app.problems import PROBLEM_RESPONSES, answer_errors_as_problems
from cartera.app.registry import analyses
from cartera.app.registry import routes as registry
from cartera.app.scoring import routes as scoring
from cartera.app.settings import Settings
from cartera.app.validations import routes as validations
from cartera.app.web import routes as web

FEATURES = (
    datasets,
    fits,
    registry,
    analyses,
    exports,
    validations,
    comparisons,
    scoring,
    batches,
    policies,
    decisions,
    outcomes,
    monitoring,
    erasure,
    jobs,
    keys,
    audit,
    observing,
    web,
)
REFRESH_SECONDS = 0.5


def create_app() -> ASGIApp:
    log_as_json()
    services = Services(Settings())
    services.refresh()
    api = create_api()
    api.state.services = services
    # What exists by now lives as long as the process, so the collector need never look at it.
    gc.freeze()
    return Observed(Gate(api, services))


def create_api() -> FastAPI:
    api = FastAPIOffline(
        title="Cartera",
        summary="Fit a credit model, put it live, and score applicants.",
        version=version("cartera"),
        redoc_url=None,
        static_url=DOCS_ASSETS,
        swagger_ui_parameters={"validatorUrl": None},
        responses=PROBLEM_RESPONSES,
        lifespan=_lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    answer_errors_as_problems(api)
    for feature in FEATURES:
        api.include_router(feature.router)
    return api


@asynccontextmanager
async def _lifespan(api: FastAPI) -> AsyncIterator[None]:
    refreshing = asyncio.create_task(_keep_fresh(api.state.services))
    yield
    refreshing.cancel()
    api.state.services.close()


async def _keep_fresh(services: Services) -> None:
    while True:
        await asyncio.sleep(REFRESH_SECONDS)
        # While the database is away nothing can change in it, and no decision can be stored.
        with suppress(sa.exc.SQLAlchemyError):
            await asyncio.to_thread(services.refresh)
