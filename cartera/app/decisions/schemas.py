from datetime import datetime

from pydantic import BaseModel, Field

from cartera.app.outcomes.schemas import OutcomeOut
from cartera.app.scoring.schemas import Answer, Verdict
from cartera.core.arrays import Json
from cartera.core.schema import Strict, Text


class OverrideRequest(Strict):
    decision: Verdict
    reason: Text = Field(examples=["The guarantor has been a client for ten years."])


class OverrideOut(BaseModel, from_attributes=True):
    decision: Verdict
    reason: str
    key_id: str
    key_name: str
    at: datetime


class DecisionOut(Answer):
    """What was asked and what was answered."""

    created_at: datetime
    reference: str | None
    applicant: Json
    key_id: str
    trial: bool = Field(description="The version was not live.")
    batch_id: str | None
    overrides: list[OverrideOut]
    outcome: OutcomeOut | None
    final_decision: Verdict = Field(description="The last override's, or else the model's.")


class Replay(Answer):
    same: bool = Field(description="Whether this is what was answered, to 12 digits.")
