"""An analysis in the format that was asked for."""

from fastapi import Response
from pydantic import create_model

from cartera.core.arrays import Json
from cartera.core.schema import Strict
from cartera.core.views import Format

MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "text": "text/plain",
    "svg": "image/svg+xml",
}
# A picture or a file holds users' text, so a browser must neither run it nor guess its type.
INERT = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'",
    "X-Content-Type-Options": "nosniff",
}


def formatted(content: bytes, format: Format) -> Response:
    return Response(content, headers=INERT, media_type=MEDIA_TYPES[format])


def with_format(query: type[Strict]) -> type[Strict]:
    """An analysis's own query string, and `format`."""
    return create_model(f"{query.__name__}WithFormat", __base__=query, format=(Format, "json"))


def without_format(given: Strict) -> tuple[Json, Format]:
    asked = given.model_dump(exclude_defaults=True)
    return asked, asked.pop("format", "json")
