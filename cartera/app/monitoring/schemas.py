from datetime import datetime

from pydantic import BaseModel, Field

from cartera.core.monitoring.queries import Period
from cartera.core.schema import Strict, Text


class ChallengerRequest(Strict):
    model_id: Text


class ChallengerOut(BaseModel, from_attributes=True):
    name: str
    model_id: str
    since: datetime


class LogDatasetRequest(Period):
    model: Text = Field(examples=["consumer"])
    """A name, for the decisions of all its versions, or one version's id."""
    name: Text | None = None
    """What to call the dataset."""
