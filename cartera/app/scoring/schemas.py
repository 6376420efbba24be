from typing import Any, Literal

from pydantic import BaseModel, Field, StrictInt, field_validator

from cartera.app.problems import Problem
from cartera.core.arrays import Json
from cartera.core.errors import TooLarge
from cartera.core.notices import Notice
from cartera.core.reasons import Reason
from cartera.core.schema import Strict, Text

MOST_APPLICANTS = 10_000

APPLICANT = {
    "Seniority": 0, "Home": "rent", "Time": 60, "Age": 24, "Marital": "single", "Records": "yes",
    "Job": "partime", "Expenses": 63, "Income": 80, "Assets": 0, "Debt": 0, "Amount": 1200,
    "Price": 1325,
}  # fmt: skip

Verdict = Literal["approve", "refer", "decline"]
Reference = Text | StrictInt


class ScoreRequest(Strict):
    applicant: Json = Field(examples=[APPLICANT])
    model: Text | None = Field(None, examples=["consumer"])
    """A name, for its live version, or an id. It may be left out while only one name is live."""
    reference: Reference | None = Field(None, examples=["APP-1042"])
    """Your own id for the application."""


class Applicants(Strict):
    applicants: list[Any] = Field(examples=[[APPLICANT]])

    @field_validator("applicants")
    @classmethod
    def _few_enough(cls, applicants: list[Any]) -> list[Any]:
        if len(applicants) > MOST_APPLICANTS:
            message = (
                f"A request holds at most {MOST_APPLICANTS:,} applicants; send more as a file."
            )
            raise TooLarge(message, "applicants")
        return applicants


class BatchRequest(Applicants):
    model: Text | None = Field(None, examples=["consumer"])
    references: list[Reference | None] | None = None
    """Your own id for each applicant, in the same order."""


class ModelRef(BaseModel):
    id: str
    name: str
    version: int


class Answer(BaseModel):
    decision_id: str
    decision: Verdict
    pd: float = Field(description="The probability of default.")
    points: float
    grade: str
    reasons: list[Reason] = Field(description="At most four, most important first.")
    warnings: list[Notice]
    field_points: dict[str, float] | None = Field(
        None, description="From a scorecard only. They add up to `points`."
    )
    model: ModelRef
    policy_version: int | None


class Refusal(BaseModel):
    error: Problem


class BatchAnswer(BaseModel):
    results: list[Answer | Refusal]
