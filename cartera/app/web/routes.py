from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from cartera.app.web import report, sign_in
from cartera.app.web.cookies import ASSETS, HOME
from cartera.app.web.pages import datasets, decisions, home, jobs, models

router = APIRouter()
_static = StaticFiles(directory=Path(__file__).with_name("static"))


@router.get("/", include_in_schema=False)
async def front_door() -> Response:
    return RedirectResponse(HOME, 303)


@router.get(ASSETS + "/{name}", include_in_schema=False)
async def asset(name: str, request: Request) -> Response:
    response = await _static.get_response(name, request.scope)
    # A browser asks each time whether its copy is current, so an upgrade shows at once.
    response.headers.update({"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"})
    return response


for _router in (sign_in.api, sign_in.pages, report.router):
    router.include_router(_router)
for _pages in (home, datasets, models, jobs, decisions):
    router.include_router(_pages.router)
