"""Sessions and one-time links. They live in the database, so every process knows them at once."""

import hashlib
import hmac
import secrets
from datetime import timedelta
from typing import Literal

import sqlalchemy as sa

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.db import now
from cartera.app.keys.admin_key import admin_key
from cartera.app.keys.callers import ROOT, Caller
from cartera.app.keys.tables import keys
from cartera.app.web.tables import sessions

Kind = Literal["session", "link"]

LIFETIME: dict[Kind, timedelta] = {"session": timedelta(hours=12), "link": timedelta(minutes=10)}
LONGEST_IDLE = timedelta(hours=1)
#: Use is noted this seldom, so that reading pages does not compete with the decision log.
_NOTE_USE_EVERY = timedelta(minutes=5)


def issue(backend: Backend, kind: Kind, caller: Caller) -> str:
    """A new token that stands for the caller's key. Only its digest is kept."""
    token, at = secrets.token_urlsafe(32), now()
    plain, sealed = _digests(backend, token)
    row = {"kind": kind, "key_id": caller.id, "expires_at": at + LIFETIME[kind], "used_at": at}
    with backend.engine.begin() as db:
        db.execute(sessions.delete().where(sessions.c.expires_at < at))
        db.execute(sessions.insert().values(digest=sealed if caller == ROOT else plain, **row))
        record(db, caller, f"{kind}.create", caller.id)
    return token


def signed_in(backend: Backend, token: str) -> Caller | None:
    """Whose session this is, while both it and its key are valid."""
    valid = _valid(backend, "session", token)
    with backend.engine.begin() as db:
        session = db.execute(sessions.select().where(valid)).first()
        if session is None:
            return None
        if now() - session.used_at > _NOTE_USE_EVERY:
            db.execute(sessions.update().where(valid).values(used_at=now()))
        return _holder(db, session.key_id)


def spend(backend: Backend, kind: Kind, token: str) -> Caller | None:
    """End a session or use up a link, and say whose it was. Of two who race, one is told."""
    spent = sessions.delete().where(_valid(backend, kind, token)).returning(sessions.c.key_id)
    with backend.engine.begin() as db:
        key_id = db.scalar(spent)
        return None if key_id is None else _holder(db, key_id)


def _valid(backend: Backend, kind: Kind, token: str) -> sa.ColumnElement[bool]:
    return sa.and_(
        sessions.c.digest.in_(_digests(backend, token)),
        sessions.c.kind == kind,
        sessions.c.expires_at > now(),
        sessions.c.used_at > now() - LONGEST_IDLE,
    )


def _digests(backend: Backend, token: str) -> tuple[bytes, bytes]:
    """The admin key has no row to revoke, so its tokens are sealed with it and end with it."""
    sealed = hmac.digest(admin_key(backend.settings).encode(), token.encode(), "sha256")
    return hashlib.sha256(token.encode()).digest(), sealed


def _holder(db: sa.Connection, key_id: str) -> Caller | None:
    if key_id == ROOT.id:
        return ROOT
    key = db.execute(keys.select().filter_by(id=key_id, revoked_at=None)).first()
    return None if key is None else Caller(key.id, key.name, key.role)
