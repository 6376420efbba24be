from datetime import datetime
from typing import Literal

from pydantic import Field

from cartera.app.db import Row
from cartera.core.notices import Notice
from cartera.core.policy import Policy
from cartera.core.schema import Strict, Text

EXAMPLE = {
    "approve_below": 0.2,
    "decline_above": 0.35,
    "rules": [
        {"feature": "Age", "op": "<", "value": 18, "reason": "The applicant is under 18."},
    ],
    "reason_texts": {"Income": "Income is too low for the amount asked."},
}


class PolicyOut(Policy):
    name: str
    version: int | None
    """Null while the name has only the default policy."""
    created_at: datetime | None = None
    warnings: list[Notice] = Field(default=[])

    @classmethod
    def of(cls, row: Row) -> "PolicyOut":
        return cls(name=row.name, version=row.version, created_at=row.created_at, **row.document)


class WhatIfRequest(Strict):
    policy: Policy = Field(examples=[EXAMPLE])
    on: Literal["test", "decisions"] = "test"
    """The version's test rows, or the name's latest logged decisions."""
    model_id: Text | None = None
    """By default the live version, or else the newest."""
    limit: int = Field(100_000, ge=1, le=1_000_000)
    """How many logged decisions to take, at most."""
