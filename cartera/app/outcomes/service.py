"""Reading outcomes back."""

from collections.abc import Sequence

import sqlalchemy as sa

from cartera.app.outcomes.schemas import EarlierOutcome, OutcomeOut
from cartera.app.outcomes.tables import earlier_outcomes, outcomes


def outcomes_of(db: sa.Connection, ids: Sequence[int]) -> dict[int, OutcomeOut]:
    """The outcome of each of these decisions that has one."""
    standing = db.execute(outcomes.select().where(outcomes.c.decision_id.in_(ids)))
    found = {row.decision_id: OutcomeOut.model_validate(row) for row in standing}
    earlier = earlier_outcomes.select().where(earlier_outcomes.c.decision_id.in_(found))
    for row in db.execute(earlier.order_by(earlier_outcomes.c.id)):
        found[row.decision_id].earlier.append(EarlierOutcome.model_validate(row))
    return found
