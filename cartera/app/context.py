"""What a route is given: the process's services, and its caller."""

from typing import Annotated, cast

from fastapi import Depends, Request
from fastapi.security import HTTPBearer

from cartera.app.keys.callers import Caller, Role
from cartera.app.services import Services as Services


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
