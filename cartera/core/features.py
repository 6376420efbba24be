"""A model's input fields, and how their values are coded.

Every family sees applicants as one float64 matrix, (rows, features). A number is itself, a
category is the position of its level, a blank is NaN, and a level that training never saw is
`UNSEEN`.
"""

import math
import sys
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from cartera.core.arrays import Json
from cartera.core.values import BLANKS, PLAIN, Labels, NumberStyle, fold, parse_number

UNSEEN = -1.0

_NO_YES = Labels(["0", "1"])


@dataclass(frozen=True)
class Feature:
    """What training learned about one field."""

    name: str
    kind: Literal["number", "category"]
    #: The median, or the commonest level, as coded.
    typical: float
    has_blanks: bool = False
    #: A category's levels, sorted.
    levels: tuple[str, ...] = ()
    #: A number outside these bounds is far from anything in training.
    low: float = 0.0
    high: float = 0.0
    #: Declared codes that are not amounts, such as -9 for "no bureau record".
    special: tuple[float, ...] = ()
    style: NumberStyle = PLAIN
    #: A number that was only ever 0 or 1, and so also answers to no and yes.
    is_flag: bool = False
    #: A category, such as a postcode, in which ordinary applicants bring new levels all the time.
    is_open: bool = False

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def code(self, value: str | float | bool | None) -> float | None:
        """One value as the matrix holds it, or None if it is not a value of this kind."""
        if value is None:
            return math.nan
        if isinstance(value, float) and not math.isfinite(value):
            return None
        if self.is_category:
            if (position := self._labels.find(value)) is not None:
                return position
            return math.nan if fold(str(value)) in BLANKS else UNSEEN
        if self.is_flag and (answer := _NO_YES.find(value)) is not None:
            return answer
        if isinstance(value, str):
            return parse_number(value, self.style)
        return None if isinstance(value, bool) or abs(value) > sys.float_info.max else float(value)

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self.levels)

    @classmethod
    def from_json(cls, stored: Json) -> "Feature":
        nested: Json = {
            "levels": tuple(stored["levels"]),
            "special": tuple(stored["special"]),
            "style": NumberStyle(**stored["style"]),
        }
        return cls(**(stored | nested))
