"""Which version stands in a name's shadow. Scoring knows nothing of it."""

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.db import Row, now
from cartera.app.keys.callers import Caller
from cartera.app.monitoring.schemas import ChallengerOut
from cartera.app.monitoring.tables import challengers
from cartera.app.policies.store import load_policy
from cartera.app.registry.service import find_name, find_version, load_trained
from cartera.app.registry.tables import names
from cartera.core.errors import Conflict, NotFound, quoted
from cartera.core.scoring import Scorer


def set_challenger(backend: Backend, name: str, model_id: str, by: Caller) -> ChallengerOut:
    if find_name(backend, name).live_id == model_id:
        raise Conflict("That version is the live one.", "model_id")
    scorer_of(backend, name, find_version(backend, model_id).id)
    with backend.engine.begin() as db:
        db.execute(names.select().filter_by(name=name).with_for_update())
        db.execute(
            challengers.delete().filter_by(name=name).where(challengers.c.model_id != model_id)
        )
        if not db.execute(challengers.select().filter_by(name=name)).first():
            db.execute(challengers.insert().values(name=name, model_id=model_id, since=now()))
            record(db, by, "challenger.set", name, model_id=model_id)
    return ChallengerOut.model_validate(find_challenger(backend, name))


def remove_challenger(backend: Backend, name: str, by: Caller) -> None:
    model_id = find_challenger(backend, name).model_id
    with backend.engine.begin() as db:
        db.execute(challengers.delete().filter_by(name=name))
        record(db, by, "challenger.remove", name, model_id=model_id)


def find_challenger(backend: Backend, name: str) -> Row:
    query = challengers.select().filter_by(name=find_name(backend, name).name)
    with backend.engine.connect() as db:
        row = db.execute(query).first()
    if row is None:
        raise NotFound(f"{quoted(name)} has no challenger.")
    return row


def scorer_of(backend: Backend, name: str, model_id: str) -> Scorer:
    """The version as it would decide if it were live under this name now."""
    policy_version = find_name(backend, name).policy_version
    with backend.engine.connect() as db:
        policy = load_policy(db, name, policy_version)
    return Scorer(load_trained(backend, model_id), policy)
