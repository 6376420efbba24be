"""What an analyst can ask of a scorecard."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from cartera.core.family import Params
from cartera.core.odds import Scale
from cartera.core.recipe import Label
from cartera.core.schema import Strict

MOST_BINS = 50
MOST_FIELDS = 100
#: With fewer points to double the odds, rounding to whole points would distort the PD.
LEAST_PDO = 5

Direction = Literal["auto", "rising", "falling", "free"]
Group = Annotated[list[Label], Field(min_length=1)]


class FieldRule(Strict):
    """The analyst's own classing of one field."""

    edges: Annotated[list[float], Field(min_length=1, max_length=MOST_BINS - 1)] | None = None
    """Where a number is cut. A value on an edge belongs to the bin above it."""
    groups: Annotated[list[Group], Field(min_length=1, max_length=MOST_BINS)] | None = None
    """Which levels of a category share a bin. The levels not listed share one more."""
    direction: Direction = "auto"
    """How the risk moves as a number grows. With `auto` it turns only on strong evidence."""

    @property
    def sets_bins(self) -> bool:
        return bool(self.edges or self.groups)

    @model_validator(mode="after")
    def _edges_rise(self) -> Self:
        if any(low >= high for low, high in pairwise(self.edges or ())):
            raise ValueError("Each edge must be greater than the one before it.")
        return self


class ScorecardParams(Params):
    """How the card is binned, chosen and scaled."""

    max_bins: int = Field(10, ge=2, le=MOST_BINS)
    """The most bins of a field, besides those for blanks and special codes."""
    min_bin_share: float = Field(0.005, ge=0, le=0.5)
    """The least share of the training rows in a bin."""
    min_bin_rows: int = Field(20, ge=1, le=10**9)
    """The least number of training rows in a bin."""
    max_fields: int = Field(30, ge=1, le=MOST_FIELDS)
    """The most fields on the card."""
    significance: float | None = Field(None, gt=0, le=1)
    """How often a field of pure noise may pass for predictive. By default 40 / rows, up to 0.05."""
    fields: dict[str, FieldRule] = Field(default={}, max_length=MOST_FIELDS)
    """The analyst's edges, groups or direction, by field."""
    age_field: str | None = None
    """The age in years. Applicants of 62 and over then get no fewer points for it than others."""
    scale: Scale = Scale()
    """How odds become points."""

    @model_validator(mode="after")
    def _scale_is_fine_enough(self) -> Self:
        if self.scale.pdo < LEAST_PDO:
            raise ValueError(f"Points are whole, so scale.pdo must be at least {LEAST_PDO}.")
        return self

    def columns_named(self) -> Sequence[str]:
        return [*self.fields, *([] if self.age_field is None else [self.age_field])]


class CardQuery(Strict):
    """Which part of the card to show."""

    feature: str | None = None
    """Show this field alone."""
