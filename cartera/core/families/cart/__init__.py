"""Classification and regression trees, with rpart's cp table."""

from cartera.core.families.cart.params import CartParams, Preview, PruneChoice
from cartera.core.family import Analysis, Family, Revision

_LEAF = {"split": None, "left": None, "right": None}

FAMILY = Family(
    name="cart",
    package=__name__,
    params=CartParams,
    complexity=1,
    analyses={
        "cptable": Analysis(
            "Every tree that pruning can give, with its training and cross-validated error.",
            {
                "rows": [
                    {"cp": 0.051129, "nsplit": 0, "rel_error": 1, "xerror": 1, "xstd": 0.015338},
                    {
                        "cp": 0.0031873,
                        "nsplit": 2,
                        "rel_error": 0.89774,
                        "xerror": 0.89774,
                        "xstd": 0.014628,
                    },
                ],
                "root_error": 0.11426,
                "n": 32950,
                "variables_used": ["nr.employed", "pdays"],
                "selected_nsplit": 2,
            },
        ),
        "tree": Analysis(
            "The tree that is served, or another row of its cp table.",
            {
                "root": {
                    "id": 1,
                    "n": 1000,
                    "bad_rate": 0.3,
                    "pd": 0.3,
                    "split": {
                        "feature": "duration_months",
                        "threshold": 34.5,
                        "left_if": "<",
                        "blank": None,
                        "surrogates": [],
                        "competitors": [],
                    },
                    "left": {"id": 2, "n": 830, "bad_rate": 0.2627, "pd": 0.2627, **_LEAF},
                    "right": {"id": 3, "n": 170, "bad_rate": 0.4824, "pd": 0.4824, **_LEAF},
                },
                "nsplit": 1,
            },
            Preview,
        ),
        "rules": Analysis(
            "A rule for each leaf, the riskiest first.",
            {
                "rows": [
                    {
                        "id": 3,
                        "n": 170,
                        "bad_rate": 0.4824,
                        "pd": 0.4824,
                        "rule": "duration_months >= 34.5",
                    }
                ]
            },
            Preview,
        ),
        "importance": Analysis(
            "The features by the gain of their splits, and of the splits that they can mimic.",
            {"rows": [{"feature": "duration_months", "importance": 13.622, "share": 1.0}]},
            Preview,
        ),
    },
    revisions={
        "prune": Revision(
            "Save another tree from this one's cp table as a new version.",
            PruneChoice,
            example={"nsplit": 12},
        )
    },
)
