"""A lender's rules for turning a PD into a decision. They are data, never code."""

from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from cartera.core.odds import Scale
from cartera.core.recipe import Label
from cartera.core.schema import Strict, Text


class Grade(Strict):
    grade: Annotated[Text, Field(max_length=20)]
    max_pd: float = Field(gt=0, le=1)
    """The highest PD in this grade."""


_DEFAULT_GRADES = [
    Grade(grade=grade, max_pd=max_pd)
    for grade, max_pd in zip("ABCDEFG", (0.01, 0.025, 0.05, 0.1, 0.2, 0.4, 1), strict=True)
]


class Rule(Strict):
    """A knock-out rule: it declines or refers an applicant whatever the PD."""

    feature: Text
    """Any column of the training file, whether or not the model uses it."""
    op: Literal["<", "<=", ">", ">=", "==", "!=", "in", "not_in", "is_blank"]
    value: Label | Annotated[list[Label], Field(min_length=1, max_length=10_000)] | None = None
    action: Literal["decline", "refer"] = "decline"
    reason: Text

    @model_validator(mode="after")
    def _value_suits_op(self) -> Self:
        if (self.value is None) != (self.op == "is_blank"):
            raise ValueError('"is_blank" takes no value, and every other op needs one')
        if isinstance(self.value, list) != (self.op in ("in", "not_in")):
            raise ValueError('"in" and "not_in" take a list, and no other op does')
        return self

    @property
    def values(self) -> list[Label]:
        if self.value is None:
            return []
        return self.value if isinstance(self.value, list) else [self.value]


class Policy(Strict):
    approve_below: float | None = Field(None, ge=0, le=1)
    """Approve below this PD. Between the two cut-offs, refer."""
    decline_above: float | None = Field(None, ge=0, le=1)
    """Decline above this PD. One cut-off leaves no band; with neither, the model's decides."""
    scale: Scale | None = None
    """By default 600 points mean 50 good to 1 bad, and 20 points double the odds."""
    grades: list[Grade] = Field(default=_DEFAULT_GRADES, min_length=1, max_length=100)
    rules: list[Rule] = Field(default=[], max_length=200)
    reason_texts: dict[str, Text] = Field(default={})
    """What to tell an applicant, by field."""
    extra_fields: Literal["refuse", "ignore"] = "refuse"
    """What to do with a key that the training file did not have."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        low, high = self.approve_below, self.decline_above
        if low is not None and high is not None and low > high:
            raise ValueError("approve_below must not be above decline_above")
        limits = [grade.max_pd for grade in self.grades]
        if limits[-1] != 1 or any(a >= b for a, b in pairwise(limits)):
            raise ValueError("each grade's max_pd must be above the last one's, and end at 1")
        if len({grade.grade for grade in self.grades}) < len(self.grades):
            raise ValueError("two grades have the same name")
        return self

    def band(self, cutoff: float) -> tuple[float, float]:
        """The PDs below which to approve and above which to decline."""
        low, high = self.approve_below, self.decline_above
        if low is not None and high is not None and low < high:
            return low, high
        single = next(each for each in (low, high, cutoff) if each is not None)
        return float(np.nextafter(single, 2)), single
