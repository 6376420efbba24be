"""The one list of families."""

from functools import cache
from importlib import import_module
from typing import cast

from cartera.core.errors import InvalidInput, listed, quoted, suggestion
from cartera.core.evaluation.analyses import ANALYSES
from cartera.core.family import Analysis, Family

#: Each is a folder in `families/`.
NAMES = (
    "cart",
    "logit",
    "scorecard",
    "naive_bayes",
    "knn",
    "mlp",
)


@cache
def family_named(name: str) -> Family:
    if name not in NAMES:
        hint = suggestion(name, NAMES) or f" The families are {listed(NAMES)}."
        raise InvalidInput(f"No family {quoted(name)}.{hint}", "family")
    return cast(Family, import_module(f"cartera.core.families.{name}").FAMILY)


def families() -> list[Family]:
    return [family_named(name) for name in NAMES]


def analysis_of(family: Family, name: str) -> Analysis:
    """One of the family's own analyses, or one that every model has."""
    known = {**family.analyses, **ANALYSES}
    if name not in known:
        raise InvalidInput(f"A {family.name} model has no {quoted(name)}. It has {listed(known)}.")
    return known[name]
