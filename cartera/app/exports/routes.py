import asyncio
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from cartera.app.context import Analyst, App
from cartera.app.formats import INERT
from cartera.app.registry.routes import Version
from cartera.app.registry.schemas import ModelOut, Name
from cartera.app.registry.service import find_version
from cartera.core.exports.request import ExportFormat, ExportRequest

router = APIRouter(prefix="/models", tags=["exports"])

MEDIA_TYPES: dict[ExportFormat, str] = {
    "json": "application/json",
    "sql": "text/plain",
    "pmml": "application/xml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
_A_JSON_EXPORT = {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}


@router.get(
    "/{model_id}/export", responses={200: {"content": {kind: {} for kind in MEDIA_TYPES.values()}}}
)
async def export_model(
    version: Version, request: Annotated[ExportRequest, Query()], app: App, caller: Analyst
) -> Response:
    """The version as a file that works without this service."""
    content = await app.offload("exports.export_version", version.id, request, caller)
    file = f"{re.sub('[^A-Za-z0-9-]+', '_', version.name)}-v{version.version}.{request.format}"
    headers = INERT | {"Content-Disposition": f'attachment; filename="{file}"'}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[request.format])


@router.post("/import", status_code=201, openapi_extra={"requestBody": _A_JSON_EXPORT})
async def import_model(
    request: Request, app: App, caller: Analyst, name: Name | None = None
) -> ModelOut:
    """A new version from a JSON export, under the name in the file unless `name` is given."""
    with TemporaryDirectory(dir=app.settings.folder("uploads")) as folder:
        file = Path(folder, "model.json")
        with file.open("wb") as stream:
            async for chunk in request.stream():
                stream.write(chunk)
        id = await app.offload("exports.import_version", file, name, caller)
    return ModelOut.of(await asyncio.to_thread(find_version, app.backend, id))
