"""The ASGI application."""

import asyncio
import gc
from contextlib import suppress

import sqlalchemy as sa
from starlette.types import ASGIApp, Receive, Scope, Send

from cartera.app.gate import Gate
from cartera.app.observing.logs import log_as_json
from cartera.app.observing.middleware import Observed
from cartera.app.services import Services
from cartera.app.settings import Settings

REFRESH_SECONDS = 0.5


def create_app() -> ASGIApp:
    log_as_json()
    services = Services(Settings())
    services.refresh()
    return Observed(Gate(_Routes(services), services))


class _Routes:
    """Everything but `/score`, built when it is first asked for.

    FastAPI and its routes take longer to load than all that the first decision needs.
    """

    def __init__(self, services: Services) -> None:
        self._services = services
        self._api: asyncio.Task[ASGIApp] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._live(receive, send)
        self._api = self._api or asyncio.create_task(asyncio.to_thread(self._build))
        api = await asyncio.shield(self._api)
        return await api(scope, receive, send)

    def _build(self) -> ASGIApp:
        from cartera.app.api import create_api

        api = create_api(self._services)
        # What exists by now lives as long as the process, so the collector need never look at it.
        gc.freeze()
        return api

    async def _live(self, receive: Receive, send: Send) -> None:
        await receive()
        refreshing = asyncio.create_task(self._keep_fresh())
        gc.freeze()
        await send({"type": "lifespan.startup.complete"})
        await receive()
        refreshing.cancel()
        self._services.close()
        await send({"type": "lifespan.shutdown.complete"})

    async def _keep_fresh(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            # While the database is away nothing can change in it, and no decision can be stored.
            with suppress(sa.exc.SQLAlchemyError):
                await asyncio.to_thread(self._services.refresh)
