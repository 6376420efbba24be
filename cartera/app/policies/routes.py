from typing import Annotated

from fastapi import APIRouter, Body, Query, Response

from cartera.app.context import Admin, Analyst, App
from cartera.app.formats import formatted
from cartera.app.paging import Page, Paging
from cartera.app.policies import service
from cartera.app.policies.schemas import EXAMPLE, PolicyOut, WhatIfRequest
from cartera.app.policies.tables import policies
from cartera.app.registry.service import find_name
from cartera.core.policy import Policy
from cartera.core.views import Format

router = APIRouter(prefix="/policies/{name}", tags=["policies"])


@router.put("")
def set_policy(
    name: str, policy: Annotated[Policy, Body(examples=[EXAMPLE])], app: App, caller: Admin
) -> PolicyOut:
    """Set a new version of a name's policy. It replaces the last one whole."""
    stored = service.set_policy(app.backend, name, policy, by=caller)
    app.live.refresh()
    return stored


@router.get("")
def get_policy(
    name: str,
    app: App,
    caller: Analyst,
    version: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> PolicyOut:
    """The policy in force, or an earlier version."""
    return service.get_policy(app.backend, name, version)


@router.get("/versions")
def list_policies(name: str, app: App, caller: Analyst, paging: Paging) -> Page[PolicyOut]:
    query = policies.select().filter_by(name=find_name(app.backend, name).name)
    with app.engine.connect() as db:
        return paging.of(db, query, policies.c.version, PolicyOut.of)


@router.post("/what-if")
async def what_if(
    name: str, request: WhatIfRequest, app: App, caller: Analyst, format: Format = "json"
) -> Response:
    """What a draft policy would have done: approvals, bad rate, and who changes side."""
    return formatted(await app.offload("policies.what_if", name, request, format), format)
