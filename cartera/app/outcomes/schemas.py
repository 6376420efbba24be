from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field, model_validator

from cartera.app.scoring.schemas import Reference
from cartera.app.uploads import UploadForm
from cartera.core.schema import Strict, Text

MOST_OUTCOMES = 50_000


class Reported(Strict):
    decision_id: Text | None = None
    reference: Reference | None = Field(None, examples=["APP-1042"])
    bad: bool
    """Whether the loan went bad."""

    @model_validator(mode="after")
    def _names_a_decision(self) -> Self:
        if self.decision_id is None and self.reference is None:
            raise ValueError("Give a decision_id or a reference")
        return self


class OutcomesRequest(Strict):
    outcomes: list[Reported] = Field(
        max_length=MOST_OUTCOMES, examples=[[{"reference": "APP-1042", "bad": False}]]
    )


class OutcomesForm(UploadForm):
    target: Text = "bad"
    """The column that holds the outcome."""
    bad: Text = "bad|yes|true|1"
    """Its labels that mean default, with | between them."""
    good: Text = "good|no|false|0"
    """Its labels that mean no default. A row with any other label is reported, not recorded."""
    reference_column: Text | None = None
    """The column of your own ids; by default `reference`, if the file has one."""


class Unmatched(BaseModel):
    row: int = Field(description="Counted from 1.")
    decision_id: str | None
    reference: str | None
    reason: str


class Receipt(BaseModel):
    received: int
    recorded: int = Field(description="Decisions that had no outcome.")
    unchanged: int = Field(description="Decisions that had this outcome already.")
    corrected: int = Field(description="Decisions that had the other outcome.")
    n_unmatched: int
    unmatched: list[Unmatched] = Field(description="The first rows that were not recorded.")


class EarlierOutcome(BaseModel, from_attributes=True):
    bad: bool
    key_id: str
    at: datetime


class OutcomeOut(EarlierOutcome):
    earlier: list[EarlierOutcome] = Field([], description="What it corrected, oldest first.")
