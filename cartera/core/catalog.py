"""The one list of families."""

from functools import cache
from importlib import import_module
from typing import cast

from cartera.core.errors import InvalidInput, listed, quoted, suggestion
from cartera.core.family import Family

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
