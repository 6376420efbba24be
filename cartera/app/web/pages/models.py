"""The versions, and a page for each analysis and revision that a version's family offers."""

import asyncio

from fastapi import Request, Response

from cartera.app.context import Analyst, App, Services
from cartera.app.db import Row, matching
from cartera.app.monitoring.routes import backtest, drift, fairness
from cartera.app.policies.service import get_policy
from cartera.app.registry import tables
from cartera.app.registry.routes import Version, get_model
from cartera.app.registry.schemas import ModelOut
from cartera.app.registry.service import VERSIONS, find_version
from cartera.app.web.exhibits import Exhibit
from cartera.app.web.fields import fields_of
from cartera.app.web.history import history_of
from cartera.app.web.html import page, page_router
from cartera.app.web.pages import Screenful
from cartera.core.arrays import Json
from cartera.core.catalog import analysis_of, family_named
from cartera.core.errors import InvalidInput, NotFound, listed, quoted
from cartera.core.evaluation.analyses import ANALYSES
from cartera.core.family import Analysis, Family
from cartera.core.monitoring.queries import BacktestQuery, DriftQuery, FairnessQuery
from cartera.core.schema import Text

router = page_router()

MONITORS = {
    "drift": Analysis(str(drift.__doc__), {}, DriftQuery),
    "backtest": Analysis(str(backtest.__doc__), {}, BacktestQuery),
    "fairness": Analysis(str(fairness.__doc__), {}, FairnessQuery),
}
_SLIDER_STEPS = 100


def model_page(request: Request, template: str, version: Row, /, **context: object) -> Response:
    """A page inside the frame that all of a version's pages share."""
    model = ModelOut.of(version)
    frame = {
        "model": model,
        "family": family_named(version.family),
        "evaluations": ANALYSES if model.cutoff is not None else ["metrics"],
        "monitors": MONITORS,
    }
    return page(request, template, **frame, **context)


@router.get("/models")
def models(
    request: Request,
    app: App,
    caller: Analyst,
    paging: Screenful,
    name: Text | None = None,
    live: bool = False,
) -> Response:
    query = VERSIONS.where(*matching(tables.models, name=name))
    if live:
        query = query.where(query.selected_columns.live)
    with app.engine.connect() as db:
        rows, cursor = paging.rows(db, query, tables.models.c.id)
    return page(request, "models", models=rows, next=cursor, name=name, live=live)


@router.get("/models/{model_id}")
async def overview(request: Request, model_id: str, app: App, caller: Analyst) -> Response:
    model = await get_model(model_id, app, caller)
    if model.status != "ready":
        return page(request, "job", job=model, api="/models", title=f"Fitting {model.name}")
    version = await asyncio.to_thread(find_version, app.backend, model_id)
    history = await asyncio.to_thread(history_of, app.backend, version)
    return model_page(request, "model", version, history=history)


@router.get("/models/{model_id}/analyses/{name}")
async def analysis(request: Request, version: Version, name: str, app: App) -> Response:
    about = analysis_of(family_named(version.family), name)
    return await _view_page(request, app, version, "web.analysis", name, about)


@router.get("/models/{model_id}/monitoring/{name}")
async def monitoring(request: Request, version: Version, name: str, app: App) -> Response:
    if name not in MONITORS:
        raise InvalidInput(f"No report {quoted(name)}. There are {listed(MONITORS)}.")
    return await _view_page(request, app, version, "web.monitoring", name, MONITORS[name])


@router.get("/models/{model_id}/revisions/{name}")
async def revision(request: Request, version: Version, name: str, app: App) -> Response:
    """The table of what can be chosen, beside a preview of the choice."""
    family = family_named(version.family)
    if name not in family.revisions:
        raise NotFound(f"A {family.name} model has no {quoted(name)}.")
    about = family.revisions[name]
    key = next(iter(about.example))
    menu = await _menu(app, version.id, family, key)
    served = menu.data.get(f"selected_{key}") if menu else None
    asked = _filled_in(request) or ({} if served is None else {key: served})
    choice = about.request.parse(asked).model_dump(exclude_unset=True) if asked else {}
    return model_page(
        request,
        "revision",
        version,
        name=name,
        summary=about.summary,
        fields=fields_of(about.request),
        key=key,
        menu=menu,
        served=served,
        choice=choice,
        preview=await _preview(app, version.id, family, choice),
    )


@router.get("/models/{model_id}/policy")
async def policy(request: Request, version: Version, app: App) -> Response:
    exhibit = await app.offload("web.analysis", version.id, "cutoffs", {"steps": _SLIDER_STEPS})
    current = await asyncio.to_thread(get_policy, app.backend, version.name, None)
    return model_page(request, "policy", version, it=exhibit, policy=current)


async def _view_page(
    request: Request, app: Services, version: Row, work: str, name: str, about: Analysis
) -> Response:
    typed, options = _filled_in(request), dict(fields_of(about.query))
    # It picks one table for a file, where a page has room for them all.
    options.pop("table", None)
    query = typed | {
        key: value.replace(",", " ").split()
        for key, value in typed.items()
        if key in options and options[key].default == []
    }
    exhibit = await app.offload(work, version.id, name, query)
    asked = {"options": options, "typed": typed, "query": query}
    return model_page(
        request, "analysis", version, name=name, summary=about.summary, it=exhibit, **asked
    )


def _filled_in(request: Request) -> Json:
    """The query string, without the fields that a form sent empty."""
    return {name: value for name, value in request.query_params.items() if value}


async def _menu(app: Services, id: str, family: Family, key: str) -> Exhibit | None:
    """The analysis whose table has a column for the revision's `key`."""
    for name in family.analyses:
        exhibit: Exhibit = await app.offload("web.analysis", id, name, {})
        if exhibit.table and key in exhibit.table.columns:
            return exhibit
    return None


async def _preview(app: Services, id: str, family: Family, choice: Json) -> Exhibit | None:
    """The analysis that takes this choice as its query, and draws the model that it gives."""
    for name, about in family.analyses.items():
        if choice and choice.keys() <= about.query.model_fields.keys():
            exhibit: Exhibit = await app.offload("web.analysis", id, name, choice)
            if exhibit.diagram or exhibit.refusal:
                return exhibit
    return None
