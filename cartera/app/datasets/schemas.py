from datetime import datetime

from pydantic import BaseModel, Field

from cartera.app.uploads import UploadForm
from cartera.core.schema import Text


class DatasetForm(UploadForm):
    name: Text | None = None
    """What to call it; by default, the file's name."""


class ColumnOut(BaseModel):
    name: str = Field(examples=["Income"])
    type: str = Field(description="number, category, date, text or id", examples=["number"])
    missing: int = Field(examples=[381])
    distinct: int = Field(examples=[351])


class DatasetOut(BaseModel, from_attributes=True):
    id: str
    name: str = Field(examples=["loans.csv"])
    rows: int = Field(examples=[4454])
    sha256: str = Field(description="Of the file as it was uploaded.")
    columns: list[ColumnOut]
    notes: list[str] = Field(description="What was skipped or assumed in reading it.")
    created_at: datetime
