"""Logistic regression, with the output that a validator expects."""

from cartera.core.families.logit.params import (
    CoefficientsQuery,
    DiagnosticsQuery,
    InfluenceQuery,
    LogitParams,
)
from cartera.core.family import Analysis, Family

FAMILY = Family(
    name="logit",
    package=__name__,
    params=LogitParams,
    complexity=2,
    analyses={
        "coefficients": Analysis(
            "Each term's estimate, Wald test and odds ratio.", {}, CoefficientsQuery
        ),
        "diagnostics": Analysis(
            "The fit of the whole model, and tests of each field.", {}, DiagnosticsQuery
        ),
        "influence": Analysis("The training rows, by falling Cook's distance.", {}, InfluenceQuery),
        "selection": Analysis("How the fields were chosen.", {}),
    },
)
