"""Signing in with a key or a one-time link, and signing out."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from cartera.app.context import Anyone, App, Services
from cartera.app.db import now
from cartera.app.keys.callers import Caller
from cartera.app.problems import Forbidden
from cartera.app.web import cookies, sessions
from cartera.app.web.cookies import HOME, SIGN_IN
from cartera.app.web.html import page, page_router

api = APIRouter(tags=["keys"])
pages = page_router(prefix="")


class SignInLink(BaseModel):
    url: str = Field(description="Signs one browser in, with the role of the key that asked.")
    expires_at: datetime


@api.post("/sign-in-links", status_code=201)
def create_sign_in_link(request: Request, app: App, caller: Anyone) -> SignInLink:
    """A link to the workbench that works once, for ten minutes."""
    if "authorization" not in request.headers:
        raise Forbidden("It takes the key itself to make a link: a session cannot prolong itself.")
    expires_at = now() + sessions.LIFETIME["link"]
    token = sessions.issue(app.backend, "link", caller)
    url = request.url.replace(path=SIGN_IN, query=f"link={token}")
    return SignInLink(url=str(url), expires_at=expires_at)


@pages.get(SIGN_IN)
def sign_in_page(request: Request, app: App, link: str = "", next: str = HOME) -> Response:
    if not link:
        return page(request, "sign_in", next=next, refusal=None)
    if caller := sessions.spend(app.backend, "link", link):
        return _enter(request, app, caller, HOME)
    refusal = "This link has been used, or is too old. Sign in with a key instead."
    return page(request, "sign_in", 401, next=HOME, refusal=refusal)


@pages.post(SIGN_IN)
def sign_in(
    request: Request,
    app: App,
    key: Annotated[str, Form()] = "",
    next: Annotated[str, Form()] = HOME,
) -> Response:
    cookies.require_own_origin(request)
    if caller := app.keyring.find_new(key.strip().encode()):
        return _enter(request, app, caller, next if cookies.is_page(next) else HOME)
    refusal = "This key is not known, or has been revoked."
    return page(request, "sign_in", 401, next=next, refusal=refusal)


@pages.post("/sign-out")
def sign_out(request: Request, app: App) -> Response:
    sessions.spend(app.backend, "session", cookies.session_token(request))
    response = Response(status_code=204)
    cookies.delete_cookie(request, response)
    return response


def _enter(request: Request, app: Services, caller: Caller, path: str) -> Response:
    sessions.spend(app.backend, "session", cookies.session_token(request))
    response = RedirectResponse(path, 303)
    cookies.set_cookie(request, response, sessions.issue(app.backend, "session", caller))
    return response
