"""A browser at the gate: its cookie, and the proof that a change comes from one of our pages."""

import asyncio
import hmac
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from cartera.app.backend import Backend
from cartera.app.keys.callers import Caller
from cartera.app.problems import Forbidden, Unauthorized
from cartera.app.web import sessions

HOME, SIGN_IN, ASSETS = "/ui", "/sign-in", "/assets"
CSRF_HEADER = "X-CSRF-Token"


async def caller_of(backend: Backend, request: Request) -> Caller:
    """Whoever is signed in, for a request that carries no key."""
    token = session_token(request)
    if not token:
        raise Unauthorized('Send a key in the header "Authorization: Bearer KEY", or sign in.')
    caller = await asyncio.to_thread(sessions.signed_in, backend, token)
    if caller is None:
        raise Unauthorized("Your session has ended. Sign in again.")
    if request.method not in ("GET", "HEAD"):
        shown = request.headers.get(CSRF_HEADER, "")
        if not hmac.compare_digest(shown.encode(), csrf_token(request).encode()):
            raise Forbidden(f"With a cookie, a change needs the page's {CSRF_HEADER}. Reload it.")
    return caller


def session_token(request: Request) -> str:
    return request.cookies.get(_cookie(request)["key"], "")


def csrf_token(request: Request) -> str:
    """Our pages can tell it to their script; another site can neither read nor work it out."""
    return hmac.digest(session_token(request).encode(), b"csrf", "sha256").hex()


def require_own_origin(request: Request) -> None:
    """For the sign-in form, which has no session yet to tie a token to."""
    if site := request.headers.get("sec-fetch-site"):
        is_own = site in ("same-origin", "none")
    else:
        origin = request.headers.get("origin")
        is_own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not is_own:
        raise Forbidden("Sign in from this site's own page.")


def set_cookie(request: Request, response: Response, token: str) -> None:
    response.set_cookie(value=token, **_cookie(request))


def delete_cookie(request: Request, response: Response) -> None:
    response.delete_cookie(**_cookie(request))


def is_page(path: str) -> bool:
    return path in ("/", HOME) or path.startswith(f"{HOME}/")


def to_sign_in(request: Request) -> Response:
    """The way to the sign-in page, and from there back to what was asked for."""
    asked = f"{request.url.path}?{request.url.query}".rstrip("?")
    return RedirectResponse(f"{SIGN_IN}?{urlencode({'next': asked})}", 303)


def _cookie(request: Request) -> dict[str, Any]:
    # With this prefix, a browser lets no sibling domain plant the cookie. It needs https.
    secure = request.scope["scheme"] == "https"
    name = "__Host-cartera" if secure else "cartera"
    return {"key": name, "secure": secure, "httponly": True, "samesite": "lax"}
