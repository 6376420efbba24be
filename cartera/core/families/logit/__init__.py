"""Logistic regression, with the output that a validator expects."""

from cartera.core.families.logit.params import (
    CoefficientsQuery,
    DiagnosticsQuery,
    InfluenceQuery,
    LogitParams,
)
from cartera.core.family import Analysis, Family

_COEFFICIENTS = Analysis(
    summary="Each term's estimate, standard error, Wald test, interval and odds ratio.",
    example={
        "rows": [
            {
                "term": "income",
                "feature": "income",
                "level": None,
                "estimate": -5.68e-05,
                "std_error": 6.356e-06,
                "z": -8.936,
                "wald": 79.85,
                "p": 4.03e-19,
                "ci": [-6.925e-05, -4.434e-05],
                "odds_ratio": 0.999943,
                "odds_ratio_ci": [0.999931, 0.999956],
            }
        ],
        "confidence": 0.95,
        "penalty": "none",
        "references": {"home": "own"},
    },
    query=CoefficientsQuery,
)

_DIAGNOSTICS = Analysis(
    summary="How well the model fits, with each field's tests and variance inflation.",
    example={
        "n": 2000,
        "deviance": 1668.61,
        "null_deviance": 2157.11,
        "aic": 1684.61,
        "bic": 1729.42,
        "nagelkerke_r2": 0.328,
        "lr_test": {"statistic": 488.49, "df": 7, "p": 2.39e-101},
        "hosmer_lemeshow": {
            "statistic": 3.303,
            "df": 8,
            "p": 0.914,
            "groups": [{"group": 1, "n": 200, "bad": 3, "expected_bad": 3.037}],
        },
        "fields": [{"feature": "home", "df": 2, "wald": 69.57, "lr": 71.38, "vif": 1.053}],
    },
    query=DiagnosticsQuery,
)

_INFLUENCE = Analysis(
    summary="The training rows' residuals and influence, by falling Cook's distance.",
    example={
        "items": [
            {
                "row": 25,
                "pd": 0.0296,
                "leverage": 0.00256,
                "cook": 0.0106,
                "pearson": 5.731,
                "deviance_residual": 2.654,
                "dfbetas": {"income": 0.0903, "home=rent": -0.0276},
            }
        ],
        "next": "1",
    },
    query=InfluenceQuery,
)

_SELECTION = Analysis(
    summary="How the fields were chosen: each step, or the best subsets.",
    example={
        "selection": "stepwise",
        "criterion": "aic",
        "steps": [{"step": 1, "action": "enter", "feature": "debt", "df": 2, "aic": 1976.14}],
    },
)

FAMILY = Family(
    name="logit",
    package=__name__,
    params=LogitParams,
    complexity=2,
    analyses={
        "coefficients": _COEFFICIENTS,
        "diagnostics": _DIAGNOSTICS,
        "influence": _INFLUENCE,
        "selection": _SELECTION,
    },
)
