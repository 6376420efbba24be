"""Finding the fields that part good loans from bad without exception."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cartera.core.arrays import Bools, Floats, Ints
from cartera.core.errors import quoted
from cartera.core.families.logit.fit import kernels
from cartera.core.families.logit.fit.newton import Solution
from cartera.core.families.logit.fit.terms import Field
from cartera.core.sample import Sample
from cartera.core.values import label_of


@dataclass(frozen=True)
class PureGroup:
    """Rows that one field singles out, and that all have the same outcome."""

    feature: int
    #: Ends the phrase "where the field is".
    condition: str
    rows: Ints


def pure_groups(field: Field, sample: Sample) -> Iterator[PureGroup]:
    """The levels that hold one outcome, and the amounts beyond which only one is found."""
    at = field.terms[0].feature

    def group(condition: str, rows: Bools) -> PureGroup:
        return PureGroup(at, condition, np.flatnonzero(rows))

    if field.cells is not None and not field.shrunk:
        for cell in np.flatnonzero(~field.loans.all(axis=1)).tolist():
            term = field.terms[cell]
            plain = {"number": "an amount", "blank": "blank"}.get(term.kind)
            yield group(plain or quoted(term.level(sample.features)), field.cells == cell)
    least, greatest = np.full(2, np.inf), np.full(2, -np.inf)
    if field.amounts is None or kernels.class_ranges(field.amounts, sample.y, least, greatest):
        return
    if np.isfinite(least).all():
        if (floor := float(least.max())) > least.min():
            yield group(f"below {label_of(floor)}", field.amounts < floor)
        if (ceiling := float(greatest.min())) < greatest.max():
            yield group(f"above {label_of(ceiling)}", field.amounts > ceiling)


def runaway_fields(solution: Solution, spreads: Floats) -> list[int]:
    """The fields that carry most of a diverging solution's growth.

    `spreads` is (positions,) each term's standard deviation.
    """
    lost = not solution.root.diagonal().all()
    direction = solution.coefficients if lost else solution.step
    growth = np.bincount(solution.design.feature[1:], (abs(direction) * spreads)[1:])
    return [int(at) for at in np.flatnonzero(growth >= growth.max() / 4)]
