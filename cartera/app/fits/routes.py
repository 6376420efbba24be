import asyncio
from typing import Annotated

from fastapi import APIRouter, Body, Response

from cartera.app.context import Analyst, App, Services
from cartera.app.db import new_id
from cartera.app.fits.schemas import FitRequest, RefitRequest
from cartera.app.fits.service import refit_job
from cartera.app.jobs.schemas import Wait
from cartera.app.keys.callers import Caller
from cartera.app.registry.routes import Version, model_after
from cartera.app.registry.schemas import ModelOut
from cartera.app.registry.service import FIT, find_version
from cartera.core.arrays import Json
from cartera.core.catalog import families
from cartera.core.family import Revision
from cartera.core.recalibration import RECALIBRATE

router = APIRouter(prefix="/models", tags=["models"])

_STILL_RUNNING: dict[int | str, Json] = {202: {"model": ModelOut, "description": "Still fitting"}}


@router.post("", status_code=201, responses=_STILL_RUNNING)
async def fit(
    request: FitRequest, response: Response, app: App, caller: Analyst, wait: Wait = 10
) -> ModelOut:
    """Fit a new version. What is served does not change unless you ask for `promote`."""
    if request.promote:
        caller.require("admin", to="promote")
    return await _fit(app, request.as_job(), caller, wait, response)


@router.post("/{model_id}/refit", status_code=201, responses=_STILL_RUNNING)
async def refit(
    version: Version,
    changes: RefitRequest,
    response: Response,
    app: App,
    caller: Analyst,
    wait: Wait = 10,
) -> ModelOut:
    """Fit again on the same rows with some parameters changed, as a new version."""
    job = await asyncio.to_thread(refit_job, app.backend, version, changes)
    return await _fit(app, job, caller, wait, response)


async def _fit(app: Services, job: Json, by: Caller, wait: float, response: Response) -> ModelOut:
    await app.offload("fits.check", job["dataset_id"], job["test_dataset_id"], [job["recipe"]])
    fitted = await app.jobs.run(new_id("mdl"), FIT, job, by, wait, response)
    return await model_after(app, fitted)


@router.post("/{model_id}/cancel")
def cancel_fit(model_id: str, app: App, caller: Analyst) -> ModelOut:
    return ModelOut.of_job(app.jobs.cancel(model_id, FIT, by=caller))


def _add_route(name: str, revision: Revision) -> None:
    body = Annotated[revision.request, Body(examples=[revision.example])]  # type: ignore[name-defined]

    @router.post(f"/{{model_id}}/{name}", name=name, status_code=201, description=revision.summary)
    async def revise(version: Version, request: body, app: App, caller: Analyst) -> ModelOut:
        id = await app.offload("fits.revise", version.id, name, request, caller)
        return ModelOut.of(await asyncio.to_thread(find_version, app.backend, id))


_add_route("recalibrate", RECALIBRATE)
for _family in families():
    for _name, _revision in _family.revisions.items():
        _add_route(_name, _revision)
