from pydantic import Field

from cartera.app.db import Row
from cartera.app.jobs.schemas import JobOut, state_of
from cartera.app.scoring.schemas import ModelRef, Verdict
from cartera.app.uploads import UploadForm
from cartera.core.schema import Text

KIND = "batches.batch"


class BatchForm(UploadForm):
    model: Text | None = None
    """A name, for its live version, or an id."""
    reference_column: Text | None = None
    """The column of your own ids; by default `reference`, if the file has one."""


class BatchOut(JobOut):
    name: str
    model: ModelRef
    policy_version: int | None
    rows: int | None = None
    decisions: dict[Verdict, int] | None = None
    errors: int | None = Field(None, description="Rows that got an error instead of a decision.")
    notes: list[str] = Field(default=[])

    @classmethod
    def of(cls, job: Row) -> "BatchOut":
        return cls(**job.request | (job.result or {}) | state_of(job))
