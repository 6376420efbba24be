"""A misspelled filter must not quietly match everything."""

from fastapi import Request
from fastapi.dependencies.utils import get_flat_params

from cartera.core.errors import InvalidInput, quoted, suggestion


async def refuse_unknown_filters(request: Request) -> None:
    route = request.scope["route"]
    if request.method in ("GET", "DELETE") and request.query_params and route.include_in_schema:
        known = {parameter.alias for parameter in get_flat_params(route.dependant)}
        # A client may ask to wait for anything; where there is no job, it is over at once.
        for name in request.query_params.keys() - known - {"wait"}:
            message = f"Unknown parameter {quoted(name)}.{suggestion(name, known)}"
            raise InvalidInput(message, name[:80])
