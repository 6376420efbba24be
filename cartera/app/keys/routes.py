from datetime import datetime

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from cartera.app.context import Admin, App
from cartera.app.keys.callers import Role
from cartera.app.keys.tables import keys
from cartera.app.paging import Page, Paging
from cartera.core.schema import Strict, Text

router = APIRouter(prefix="/keys", tags=["keys"])


class KeyRequest(Strict):
    name: Text = Field(examples=["branch system"])
    role: Role


class NewKey(BaseModel):
    id: str
    name: str
    role: Role
    key: str


class KeyOut(BaseModel, from_attributes=True):
    id: str
    name: str
    role: Role
    created_at: datetime
    revoked_at: datetime | None


@router.post("", status_code=201)
def create_key(request: KeyRequest, app: App, caller: Admin) -> NewKey:
    """Make a key. This answer is the only place where it is ever shown."""
    id, secret = app.keyring.create(request.name, request.role, by=caller)
    return NewKey(id=id, name=request.name, role=request.role, key=secret)


@router.get("")
def list_keys(app: App, caller: Admin, paging: Paging) -> Page[KeyOut]:
    with app.engine.connect() as db:
        return paging.of(db, keys.select(), keys.c.id, KeyOut.model_validate)


@router.delete("/{key_id}", status_code=204, response_class=Response)
def revoke_key(key_id: str, app: App, caller: Admin) -> None:
    """Revoke a key: here at once, and in other processes within two seconds."""
    app.keyring.revoke(key_id, by=caller)
