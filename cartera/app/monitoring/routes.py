from typing import Annotated

from fastapi import APIRouter, Query, Response

from cartera.app.context import Analyst, App
from cartera.app.datasets.schemas import DatasetOut
from cartera.app.formats import formatted, with_format, without_format
from cartera.app.monitoring import challengers as service
from cartera.app.monitoring.schemas import ChallengerOut, ChallengerRequest, LogDatasetRequest
from cartera.app.monitoring.tables import challengers
from cartera.app.paging import Page, Paging
from cartera.app.registry.routes import Version
from cartera.core.monitoring.queries import BacktestQuery, DriftQuery, FairnessQuery, Period
from cartera.core.schema import Strict

router = APIRouter(tags=["monitoring"])

DriftIn, BacktestIn = with_format(DriftQuery), with_format(BacktestQuery)
FairnessIn, PeriodIn = with_format(FairnessQuery), with_format(Period)


async def _report(app: App, report: str, subject: str, query: Strict) -> Response:
    asked, format = without_format(query)
    return formatted(await app.offload("monitoring.report", report, subject, asked, format), format)


@router.get("/models/{model_id}/drift")
async def drift(
    version: Version,
    query: Annotated[DriftIn, Query()],  # type: ignore[valid-type]
    app: App,
) -> Response:
    """How far the score and each field have moved from training, in all and by month."""
    return await _report(app, "drift", version.id, query)


@router.get("/models/{model_id}/backtest")
async def backtest(
    version: Version,
    query: Annotated[BacktestIn, Query()],  # type: ignore[valid-type]
    app: App,
) -> Response:
    """Predicted against observed, by grade and by vintage, on the decisions with an outcome."""
    return await _report(app, "backtest", version.id, query)


@router.get("/models/{model_id}/fairness")
async def fairness(
    version: Version,
    query: Annotated[FairnessIn, Query()],  # type: ignore[valid-type]
    app: App,
) -> Response:
    """Approvals, adverse impact, AUC and calibration in each protected group."""
    return await _report(app, "fairness", version.id, query)


@router.get("/challengers")
def list_challengers(app: App, caller: Analyst, paging: Paging) -> Page[ChallengerOut]:
    with app.engine.connect() as db:
        return paging.of(
            db, challengers.select(), challengers.c.model_id, ChallengerOut.model_validate
        )


@router.put("/challengers/{name}")
def set_challenger(
    caller: Analyst, name: str, request: ChallengerRequest, app: App
) -> ChallengerOut:
    """Put a version in the shadow of a name's live one. No answer changes."""
    return service.set_challenger(app.backend, name, request.model_id, by=caller)


@router.get("/challengers/{name}")
async def compare_challenger(
    caller: Analyst,
    name: str,
    query: Annotated[PeriodIn, Query()],  # type: ignore[valid-type]
    app: App,
) -> Response:
    """The challenger beside the live decisions; by default, those made since it was set."""
    return await _report(app, "challenger", name, query)


@router.delete("/challengers/{name}", status_code=204, response_class=Response)
def remove_challenger(caller: Analyst, name: str, app: App) -> None:
    service.remove_challenger(app.backend, name, by=caller)


@router.post("/datasets/from-decisions", status_code=201)
async def dataset_from_decisions(
    caller: Analyst, request: LogDatasetRequest, app: App
) -> DatasetOut:
    """The logged applicants that have an outcome, as a dataset. Only granted loans have one."""
    return DatasetOut(**await app.offload("monitoring.dataset", request, caller))
