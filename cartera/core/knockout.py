"""Applying a knock-out rule to coded applicants."""

import operator
from dataclasses import replace

import numpy as np

from cartera.core.arrays import Bools, Floats
from cartera.core.errors import InvalidInput, listed, quoted
from cartera.core.features import UNSEEN, Feature
from cartera.core.notices import Notice
from cartera.core.policy import Rule
from cartera.core.recipe import Label
from cartera.core.trained import Trained
from cartera.core.values import label_of

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Knockout:
    """A rule, bound to what one model's training showed of its field."""

    def __init__(self, rule: Rule, trained: Trained) -> None:
        self.rule = rule
        name = trained.column_named(rule.feature, "rules")
        known = next((feature for feature in trained.features if feature.name == name), None)
        field = known or Feature(name, "number" if rule.op in _ORDERINGS else "category", 0.0)
        if rule.op in _ORDERINGS and field.is_category:
            message = f"{quoted(name)} holds categories, which {quoted(rule.op)} cannot compare."
            raise InvalidInput(message, "rules")

        # Training holds only loans that were granted, so it may lack the very level to refuse.
        unseen = [label_of(v) for v in rule.values if field.is_category and field.code(v) == UNSEEN]
        doubt = f"A rule names {listed(unseen)}, which training never saw in {quoted(name)}."
        self.warnings = [Notice("unseen_category", name, doubt)] if known and unseen else []
        self.field = replace(
            field,
            levels=(*field.levels, *dict.fromkeys(unseen)),
            has_blanks=field.has_blanks or rule.op == "is_blank",
        )
        self._codes = [self._code(value) for value in rule.values]

    def fires(self, values: Floats) -> Bools:
        """(rows,) for the field's coded values. A blank or a special code is no amount."""
        blank = np.isnan(values)
        if self.rule.op == "is_blank":
            return blank
        if self.rule.op in _ORDERINGS:
            fires: Bools = _ORDERINGS[self.rule.op](values, self._codes[0])
            return fires & ~np.isin(values, self.field.special) if self.field.special else fires
        named = np.isin(values, self._codes)
        return named if self.rule.op in ("==", "in") else ~named & ~blank

    def _code(self, value: Label) -> float:
        code = self.field.code(value)
        if code is None or np.isnan(code):
            message = f"A rule cannot compare {quoted(self.field.name)} with {quoted(value)}."
            raise InvalidInput(message, "rules")
        return code
