from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from cartera.app.db import Row
from cartera.core.arrays import Json

Status = Literal["queued", "running", "ready", "failed", "cancelled"]
Wait = Annotated[float, Query(ge=0, le=300, description="Seconds to wait for the job to finish.")]


class JobOut(BaseModel):
    id: str
    status: Status
    progress: float = Field(description="From 0 to 1.")
    error: str | None = None
    created_at: datetime


def state_of(job: Row) -> Json:
    """The fields of `JobOut`."""
    error = job.problem["detail"] if job.problem else None
    return {key: getattr(job, key) for key in ("id", "status", "progress", "created_at")} | {
        "error": error
    }
