import sqlalchemy as sa

from cartera.app.audit.service import record
from cartera.app.backend import Backend
from cartera.app.db import Row, now
from cartera.app.keys.callers import Caller
from cartera.app.policies.schemas import PolicyOut
from cartera.app.policies.tables import policies
from cartera.app.registry.service import find_name, load_trained
from cartera.app.registry.tables import models, names
from cartera.core.errors import Conflict, NotFound, quoted
from cartera.core.policy import Policy
from cartera.core.scoring import Scorer


def governed_model(backend: Backend, name: Row) -> str:
    """The version that a name's policy must fit: the live one, or else the newest."""
    newest = sa.select(models.c.id).filter_by(name=name.name, version=name.latest_version)
    with backend.engine.connect() as db:
        return str(name.live_id or db.scalar(newest))


def set_policy(backend: Backend, name: str, policy: Policy, by: Caller) -> PolicyOut:
    known = find_name(backend, name)
    scorer = Scorer(load_trained(backend, governed_model(backend, known)), policy)
    counted = (
        names.update()
        .filter_by(name=name, live_id=known.live_id)
        .values(policy_version=sa.func.coalesce(names.c.policy_version, 0) + 1)
    )
    with backend.engine.begin() as db:
        version = db.scalar(counted.returning(names.c.policy_version))
        if version is None:
            raise Conflict("Another version went live just now. Send the policy again.")
        row = {
            "name": name,
            "version": version,
            "document": policy.model_dump(),
            "created_at": now(),
        }
        stored = db.execute(policies.insert().values(row).returning(policies)).one()
        record(db, by, "policy.set", name, version=version)
    warnings = [warning for knockout in scorer.knockouts for warning in knockout.warnings]
    return PolicyOut.of(stored).model_copy(update={"warnings": warnings})


def get_policy(backend: Backend, name: str, version: int | None) -> PolicyOut:
    current = find_name(backend, name).policy_version
    if (version := version or current) is None:
        return PolicyOut(name=name, version=None)
    with backend.engine.connect() as db:
        stored = db.execute(policies.select().filter_by(name=name, version=version)).first()
    if stored is None:
        raise NotFound(f"{quoted(name)} has no policy of version {version}.")
    return PolicyOut.of(stored)
