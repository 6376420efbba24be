"""What a route is given: the process's services, and its caller."""

from typing import Annotated, cast

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from cartera.app.backend import Backend
from cartera.app.jobs.queue import JobQueue
from cartera.app.keys.callers import Caller, Role
from cartera.app.keys.service import Keyring
from cartera.app.offload import Offload
from cartera.app.scoring.live import LiveModels
from cartera.app.scoring.service import Scoring
from cartera.app.settings import Settings


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.backend = Backend.of(settings)
        self.engine = self.backend.engine
        self.keyring = Keyring(self.backend)
        self.live = LiveModels(self.backend)
        self.scoring = Scoring(self.backend, self.live)
        self.jobs = JobQueue(self.backend)
        self.offload = Offload(settings)

    def refresh(self) -> None:
        """Catch up with what other processes have revoked, promoted or changed."""
        self.keyring.refresh()
        self.live.refresh()

    def close(self) -> None:
        self.offload.close()
        self.engine.dispose()


async def _services(request: Request) -> Services:
    return cast(Services, request.app.state.services)


class Needs:
    """The caller whom the gate let in, if their role is high enough."""

    def __init__(self, role: Role) -> None:
        self.role = role

    async def __call__(
        self, request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]
    ) -> Caller:
        return cast(Caller, request.scope["caller"]).require(self.role)


App = Annotated[Services, Depends(_services)]
Anyone = Annotated[Caller, Depends(Needs("scorer"))]
Analyst = Annotated[Caller, Depends(Needs("analyst"))]
Admin = Annotated[Caller, Depends(Needs("admin"))]
