"""A model's input fields, and how their values are coded.

Every family sees applicants as one float64 matrix, (rows, features). A number is itself, a
category is the position of its level, a blank is NaN, and a level that training never saw is
`UNSEEN`.
"""

from dataclasses import dataclass
from typing import Literal

from cartera.core.arrays import Json
from cartera.core.values import PLAIN, NumberStyle

UNSEEN = -1.0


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

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @classmethod
    def from_json(cls, stored: Json) -> "Feature":
        nested: Json = {
            "levels": tuple(stored["levels"]),
            "special": tuple(stored["special"]),
            "style": NumberStyle(**stored["style"]),
        }
        return cls(**(stored | nested))
