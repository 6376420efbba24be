"""Every route, put together."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from cartera.app.audit import routes as audit
from cartera.app.batches import routes as batches
from cartera.app.comparisons import routes as comparisons
from cartera.app.context import Services
from cartera.app.datasets import routes as datasets
from cartera.app.decisions import routes as decisions
from cartera.app.erasure import routes as erasure
from cartera.app.exports import routes as exports
from cartera.app.fits import routes as fits
from cartera.app.gate import DOCS_ASSETS
from cartera.app.jobs import routes as jobs
from cartera.app.keys import routes as keys
from cartera.app.monitoring import routes as monitoring
from cartera.app.observing import routes as observing
from cartera.app.outcomes import routes as outcomes
from cartera.app.policies import routes as policies
from cartera.app.problems import EXPECTED, PROBLEM_RESPONSES, problem_of, problem_response
from cartera.app.queries import refuse_unknown_filters
from cartera.app.registry import analyses
from cartera.app.registry import routes as registry
from cartera.app.scoring import routes as scoring
from cartera.app.validations import routes as validations
from cartera.app.web import routes as web
from cartera.core.arrays import Json
from cartera.core.errors import NotFound, quoted
from cartera.core.schema import invalid_input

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


def create_api(services: Services) -> FastAPI:
    api = FastAPIOffline(
        title="Cartera",
        summary="Fit a credit model, put it live, and score applicants.",
        version=version("cartera"),
        redoc_url=None,
        static_url=DOCS_ASSETS,
        swagger_ui_parameters={"validatorUrl": None},
        responses=PROBLEM_RESPONSES,
        dependencies=[Depends(refuse_unknown_filters)],
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    api.state.services = services

    for kind in (RequestValidationError, *EXPECTED, Exception):
        api.add_exception_handler(kind, _as_problem)
    for feature in FEATURES:
        api.include_router(feature.router)
    return api


async def _as_problem(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        error = invalid_input(fault | {"loc": _field(fault)} for fault in error.errors())
    elif isinstance(error, HTTPException) and error.status_code == 404:
        error = NotFound(f"No such path: {quoted(request.url.path)}. /docs lists them all.")
    response = problem_response(problem_of(error))
    response.headers.update(getattr(error, "headers", None) or {})
    return response


def _field(fault: Json) -> tuple[object, ...]:
    """Where the fault is, without FastAPI's leading `body` or `query`."""
    place = tuple(fault["loc"])
    return place[:1] if fault["type"] == "json_invalid" or len(place) == 1 else place[1:]
