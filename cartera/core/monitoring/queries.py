"""What may be asked of the reports."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from cartera.core.schema import Strict, Text


class Period(Strict):
    since: datetime | None = None
    """Decisions made from this moment on. Without a zone, it is UTC."""
    until: datetime | None = None
    """Decisions made before this moment."""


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
