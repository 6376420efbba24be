"""What may be asked of the reports."""

from datetime import UTC, datetime
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from cartera.core.schema import Strict, Text


class Period(Strict):
    since: datetime | None = None
    """Decisions made from this moment on. Without a zone, it is UTC."""
    until: datetime | None = None
    """Decisions made before this moment."""

    @field_validator("since", "until")
    @classmethod
    def _in_utc(cls, moment: datetime | None) -> datetime | None:
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError('"since" is after "until"')
        return self


class DriftQuery(Period):
    table: Literal["features", "bins", "months"] = "features"
    """What CSV and text show."""


class BacktestQuery(Period):
    table: Literal["grades", "vintages"] = "grades"
    """What CSV and text show."""


class FairnessQuery(Period):
    on: Literal["test", "decisions"] = "test"
    """The version's test rows, or its live decisions."""
    feature: Text | None = None
    """Any column of the training file; by default, each protected one."""
    cuts: list[float] = Field(default=[], max_length=20)
    """Where to cut a number into groups, such as 62 for an age; by default, at its quintiles."""
