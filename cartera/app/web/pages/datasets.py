"""From a file to a fit: upload, profile, and the form that asks for models."""

import asyncio
from importlib import import_module
from typing import Annotated

import orjson
from fastapi import Depends, Query, Request, Response

from cartera.app.context import Analyst, App
from cartera.app.datasets.routes import get_dataset, list_datasets
from cartera.app.datasets.schemas import DatasetOut
from cartera.app.paging import PageRequest
from cartera.app.web.fields import fields_of
from cartera.app.web.html import page, page_router
from cartera.app.web.pages import Screenful
from cartera.core.catalog import families
from cartera.core.errors import InvalidInput, quoted
from cartera.core.recipe import Recipe
from cartera.core.tables.options import ReadOptions

router = page_router()

Dataset = Annotated[DatasetOut, Depends(get_dataset)]
Bad = Annotated[list[str], Query(default_factory=list)]


@router.get("/datasets")
def datasets(request: Request, app: App, caller: Analyst, paging: Screenful) -> Response:
    found = list_datasets(app, caller, paging)
    return page(request, "datasets", datasets=found, options=fields_of(ReadOptions))


@router.get("/datasets/{dataset_id}")
async def profile(
    request: Request,
    dataset: Dataset,
    app: App,
    bad: Bad,
    target: str | None = None,
    column: str | None = None,
) -> Response:
    if target and all(each.name != target for each in dataset.columns):
        raise InvalidInput(f"No column {quoted(target)}.", "target")
    labels = await app.offload("web.labels", dataset.id, target) if target else ()
    query = {"target": target if bad else None, "bad": bad, "column": column}
    exhibit = await app.offload("web.profile", dataset.id, query)
    chosen = {"target": target, "bad": bad, "labels": labels, "column": column}
    return page(request, "column" if column else "dataset", dataset=dataset, it=exhibit, **chosen)


@router.get("/datasets/{dataset_id}/rows")
async def rows(request: Request, dataset: Dataset, app: App, paging: Screenful) -> Response:
    found = await app.offload("datasets.rows", dataset.id, paging.position, paging.limit, "json")
    return page(request, "rows", dataset=dataset, rows=orjson.loads(found), first=paging.position)


@router.get("/datasets/{dataset_id}/fit")
async def fit(
    request: Request,
    dataset: Dataset,
    app: App,
    caller: Analyst,
    target: str,
    bad: Bad,
    compare: bool = False,
) -> Response:
    query = {"target": target if bad else None, "bad": bad}
    profiled = await app.offload("web.profile", dataset.id, query)
    if profiled.refusal:
        raise InvalidInput(profiled.refusal)
    others = await asyncio.to_thread(list_datasets, app, caller, PageRequest())
    return page(
        request,
        "fit",
        dataset=dataset,
        target=target,
        bad=bad,
        compare=compare,
        columns=[each for each in profiled.data["columns"] if each["name"] != target],
        others=[each for each in others.items if each.id != dataset.id],
        recipe=fields_of(Recipe),
        families=[
            (family.name, import_module(family.package).__doc__, fields_of(family.params))
            for family in families()
        ],
    )
