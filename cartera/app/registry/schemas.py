from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from cartera.app.db import Row
from cartera.app.jobs.schemas import JobOut, state_of
from cartera.core.arrays import Json
from cartera.core.notices import Notice
from cartera.core.sample import Outcome
from cartera.core.schema import Strict, Text
from cartera.core.trained import LeftOut


def _usable_name(name: str) -> str:
    if "/" in name or name.startswith((".", "mdl_")) or name != name.strip():
        raise ValueError('A name holds no "/", and starts with none of ".", "mdl_" or a space')
    return name


#: A name is part of a URL, and stands wherever an id may.
Name = Annotated[Text, Field(max_length=100), AfterValidator(_usable_name)]


class Promotion(Strict):
    accept: list[Literal["possible_leak", "no_signal"]] = Field(default=[])
    """The warnings that you have looked into, and accept."""


class Headline(BaseModel):
    rows: int
    auc: float | None = None


class ModelOut(JobOut):
    """A version. While its fit is unfinished, only what was asked for is known."""

    name: str
    version: int | None = None
    family: str
    params: Json
    dataset_id: str | None
    test_dataset_id: str | None = None
    parent_id: str | None = None
    live: bool = False
    outcome: Outcome | None = None
    features: list[str] = Field(default=[])
    left_out: list[LeftOut] = Field(default=[])
    cutoff: float | None = None
    summary: Json = Field(default={}, description="What tells this version from its siblings.")
    train: Headline | None = None
    test: Headline | None = None
    fit_seconds: float | None = None
    warnings: list[Notice] = Field(default=[])

    @classmethod
    def of(cls, version: Row) -> "ModelOut":
        return cls(status="ready", progress=1, **version._mapping, **version.card)

    @classmethod
    def of_job(cls, job: Row) -> "ModelOut":
        asked = {key: job.request["recipe"][key] for key in ("family", "params")}
        return cls(**(job.request | asked | state_of(job)))
