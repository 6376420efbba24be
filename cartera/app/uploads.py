"""A multipart upload, streamed to disk."""

import asyncio
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from tempfile import mkdtemp

import orjson
from fastapi import Request
from python_multipart import create_form_parser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File

from cartera.app.settings import Settings
from cartera.core.arrays import Json
from cartera.core.errors import InvalidInput, TooLarge, quoted
from cartera.core.schema import Strict
from cartera.core.tables.limits import MOST_BYTES
from cartera.core.tables.options import ReadOptions

MOST_PARTS = 20
LONGEST_FIELD = 1 << 20
_HOW = 'Send multipart/form-data with the file in a part called "file".'


class UploadForm(Strict):
    options: ReadOptions = ReadOptions()
    """A JSON object that overrides what would be guessed about the file."""


@dataclass(frozen=True)
class Upload:
    path: Path
    filename: str
    fields: Json


def documented(form: type[UploadForm]) -> Json:
    """The OpenAPI request body of a route that reads its own upload."""
    fields: Json = {"file": {"type": "string", "format": "binary"}}
    for name, field in form.model_fields.items():
        fields[name] = {"type": "string", "description": field.description}
    schema = {"type": "object", "properties": fields, "required": ["file"]}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


@asynccontextmanager
async def received(request: Request, settings: Settings) -> AsyncIterator[Upload]:
    """The uploaded file, which is deleted when the block ends."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidInput(_HOW, "file")
    folder = mkdtemp(dir=settings.folder("uploads"))
    files: list[File] = []
    fields: list[Field] = []
    try:
        await _stream(request, folder, fields, files)
        yield _upload(fields, files)
    finally:
        for file in files:
            file.close()
        # Deleting a large file takes a while, and neither the caller nor scoring need wait.
        asyncio.get_running_loop().run_in_executor(None, shutil.rmtree, folder, True)


async def _stream(request: Request, folder: str, fields: list[Field], files: list[File]) -> None:
    config = {
        "UPLOAD_DIR": folder,
        "UPLOAD_DELETE_TMP": False,
        "MAX_MEMORY_FILE_SIZE": 0,
        "MAX_FIELDS": MOST_PARTS,
        "MAX_FIELD_SIZE": LONGEST_FIELD,
    }
    headers = {"Content-Type": request.headers["content-type"].encode("latin-1")}
    try:
        parser = create_form_parser(headers, fields.append, files.append, config)
        async for chunk in request.stream():
            parser.write(chunk)
            if len(files) > MOST_PARTS:
                raise TooLarge(f"An upload has at most {MOST_PARTS} parts.")
        parser.finalize()
    except FormParserError as error:
        raise InvalidInput(f"The upload cannot be read: {quoted(error)}. {_HOW}", "file") from None


def _upload(fields: list[Field], files: list[File]) -> Upload:
    sent = [file for file in files if file.field_name == b"file"]
    if len(sent) != 1:
        raise InvalidInput(_HOW, "file")
    (file,) = sent
    if file.actual_file_name is None:
        raise InvalidInput("The file is empty.", "file")
    if file.size > MOST_BYTES:
        raise TooLarge(f"A file has at most {MOST_BYTES:,} bytes.", "file")
    given = {field.field_name: field.value or b"" for field in fields}
    for other in files:
        if other is not file:
            other.file_object.seek(0)
            given[other.field_name] = other.file_object.read(LONGEST_FIELD + 1)
    name = PureWindowsPath(_text(file.file_name)).name
    printable = "".join(filter(str.isprintable, name))[:200] or "upload"
    form = {_text(key): _value(_text(key), value) for key, value in given.items() if value}
    return Upload(Path(_text(file.actual_file_name)), printable, form)


def _value(name: str, value: bytes) -> object:
    if len(value) > LONGEST_FIELD:
        raise TooLarge(f"The part {quoted(name)} has more than {LONGEST_FIELD:,} bytes.")
    try:
        return orjson.loads(value) if name == "options" else _text(value)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"options is not JSON: {error}.", "options") from None


def _text(value: bytes | None) -> str:
    return (value or b"").decode(errors="replace")
