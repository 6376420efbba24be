import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends

from cartera.app.context import Admin, Analyst, App
from cartera.app.db import Row, matching
from cartera.app.jobs.schemas import Wait
from cartera.app.paging import Page, Paging
from cartera.app.registry import service
from cartera.app.registry.schemas import ModelOut, Promotion
from cartera.app.registry.tables import models
from cartera.core.errors import Conflict
from cartera.core.schema import Text

router = APIRouter(prefix="/models", tags=["models"])


def _version(model_id: str, app: App, caller: Analyst) -> Row:
    return service.find_version(app.backend, model_id)


Version = Annotated[Row, Depends(_version)]


@router.get("")
def list_models(
    app: App,
    caller: Analyst,
    paging: Paging,
    name: Text | None = None,
    family: Text | None = None,
    dataset_id: Text | None = None,
    live: bool | None = None,
) -> Page[ModelOut]:
    """The versions, newest first. Fits that have made none yet are under `/jobs`."""
    query = service.VERSIONS.where(
        *matching(models, name=name, family=family, dataset_id=dataset_id)
    )
    if live is not None:
        query = query.where(query.selected_columns.live == live)
    with app.engine.connect() as db:
        return paging.of(db, query, models.c.id, ModelOut.of)


@router.get("/{model_id}")
async def get_model(model_id: str, app: App, caller: Analyst, wait: Wait = 0) -> ModelOut:
    """A version, or how far its fit has come."""
    try:
        return await asyncio.to_thread(_shown, app, model_id)
    except Conflict:
        return await model_after(app, await app.jobs.wait(model_id, service.FIT, wait))


async def model_after(app: App, fit: Row) -> ModelOut:
    if fit.status != "ready":
        return ModelOut.of_job(fit)
    return await asyncio.to_thread(_shown, app, fit.id)


def _shown(app: App, model_id: str) -> ModelOut:
    """A version that this process calls live is one that it serves."""
    version = service.find_version(app.backend, model_id)
    if version.live and not app.live.find(model_id):
        app.live.refresh()
    return ModelOut.of(version)


@router.post("/{model_id}/promote")
def promote(
    caller: Admin, version: Version, app: App, promotion: Promotion | None = None
) -> ModelOut:
    """Make this the live version of its name. Promoting an older one is the rollback."""
    trained = service.load_trained(app.backend, version.id)
    accept = promotion.accept if promotion else []
    with app.engine.begin() as db:
        service.promote(db, version.id, version.name, trained, accept, by=caller)
    return _shown(app, version.id)
