"""The first page, and those about people: their keys, and what they did."""

from typing import Any, get_args

import sqlalchemy as sa
from fastapi import Request, Response

from cartera.app.audit.routes import list_audit
from cartera.app.context import Admin, Analyst, Anyone, App
from cartera.app.datasets.tables import datasets
from cartera.app.jobs.tables import UNFINISHED, jobs
from cartera.app.keys.callers import Role
from cartera.app.keys.routes import list_keys
from cartera.app.registry.service import VERSIONS
from cartera.app.registry.tables import models, names
from cartera.app.web.html import page, page_router
from cartera.app.web.pages import ROWS_PER_PAGE, Screenful

router = page_router()

_NEWEST = 5
_LIVE = VERSIONS.where(models.c.id.in_(sa.select(names.c.live_id))).order_by(models.c.id.desc())
_FOR_ANALYSTS: dict[str, sa.Select[*tuple[Any, ...]]] = {
    "versions": VERSIONS.order_by(models.c.id.desc()),
    "datasets": sa.select(datasets.c.id, datasets.c.name).order_by(datasets.c.id.desc()),
    "jobs": sa.select(jobs.c.id, jobs.c.kind, jobs.c.status, jobs.c.progress).where(UNFINISHED),
}


@router.get("")
def home(request: Request, app: App, caller: Anyone) -> Response:
    queries = _FOR_ANALYSTS if caller.may("analyst") else {}
    with app.engine.connect() as db:
        live = db.execute(_LIVE.limit(ROWS_PER_PAGE + 1)).all()
        newest = {name: db.execute(query.limit(_NEWEST)).all() for name, query in queries.items()}
    return page(request, "home", live=live[:ROWS_PER_PAGE], more=live[ROWS_PER_PAGE:], **newest)


@router.get("/keys")
def keys(request: Request, app: App, caller: Admin, paging: Screenful) -> Response:
    return page(request, "keys", keys=list_keys(app, caller, paging), roles=get_args(Role))


@router.get("/audit")
def audit(request: Request, app: App, caller: Analyst, paging: Screenful) -> Response:
    return page(request, "audit", entries=list_audit(app, caller, paging))
