import sqlalchemy as sa

from cartera.app.policies.tables import policies
from cartera.core.policy import Policy


def load_policy(db: sa.Connection, name: str, version: int | None) -> Policy:
    """A stored policy, or the default one for a name that has none."""
    if version is None:
        return Policy()
    query = sa.select(policies.c.document).filter_by(name=name, version=version)
    return Policy.parse(db.execute(query).scalar_one())
