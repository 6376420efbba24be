"""Gives each request an id, times it, and logs it."""

import itertools
import secrets
from collections.abc import Awaitable
from http import HTTPMethod
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cartera.app.observing.logs import logger, request_id
from cartera.app.observing.metrics import request_seconds

#: A good answer here is not logged: a decision is its own record, and the rest are probes.
_QUIET = frozenset({"/score", "/health", "/ready", "/metrics"})
_METHODS = frozenset(method.value for method in HTTPMethod)


class Observed:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._process = secrets.token_hex(6)
        self._count = itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status, id = perf_counter(), 499, f"{self._process}-{next(self._count)}"
        request_id.set(id)

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id.encode())]
            return send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            _report(scope, status, perf_counter() - start)


def _report(scope: Scope, status: int, seconds: float) -> None:
    """By the route's template: a path or a query string may hold what a user typed."""
    method = scope["method"] if scope["method"] in _METHODS else "other"
    route = (
        scope["path"] if scope["path"] in _QUIET else getattr(scope.get("route"), "path", "other")
    )
    request_seconds(method, route, status).observe(seconds)
    if status != 200 or route not in _QUIET:
        key_id = getattr(scope.get("caller"), "id", None)
        fields = {"status": status, "seconds": round(seconds, 4), "key_id": key_id}
        logger.info("%s %s", method, route, extra={"fields": fields})
