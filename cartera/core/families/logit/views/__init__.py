"""A logit's analyses."""

from cartera.core.families.logit.views.goodness import diagnostics
from cartera.core.families.logit.views.rows import influence
from cartera.core.families.logit.views.terms import coefficients, selection

__all__ = ["coefficients", "diagnostics", "influence", "selection"]
