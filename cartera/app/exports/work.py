from hashlib import sha256
from pathlib import Path

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.db import new_id
from cartera.app.keys.callers import Caller
from cartera.app.registry.saving import Draft, Origin
from cartera.app.registry.schemas import Name
from cartera.app.registry.service import find_version
from cartera.app.registry.studies import load_study
from cartera.core.exports.importing import imported
from cartera.core.exports.request import ExportRequest
from cartera.core.exports.writing import export
from cartera.core.schema import Strict


class _Named(Strict):
    name: Name


def export_version(backend: Backend, id: str, request: ExportRequest, by: Caller) -> bytes:
    content = export(load_study(backend, id), find_version(backend, id).name, request)
    with backend.engine.begin() as db:
        record(db, by, "model.export", id, format=request.format, sha256=_digest(content))
    return content


def import_version(backend: Backend, file: Path, name: str | None, by: Caller) -> str:
    content = file.read_bytes()
    own_name, trained = imported(content)
    origin, id = Origin(_Named.parse({"name": name or own_name}).name), new_id("mdl")
    draft = Draft.without_data(backend, id, origin, trained)
    with backend.engine.begin() as db:
        draft.save(db, by, "model.import", sha256=_digest(content))
    return id


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()
