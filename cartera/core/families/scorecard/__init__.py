"""A points table that a person can read, with the points of all its bins fitted together."""

from cartera.core.families.scorecard.params import CardQuery, ScorecardParams
from cartera.core.family import Analysis, Family

_CARD = Analysis(
    summary="The card: each field's bins, with their bad rates and their points.",
    example={
        "rows": [
            {
                "feature": "age",
                "bin": "< 26",
                "n": 190,
                "bad_rate": 0.42,
                "woe": -0.53,
                "points": 38,
            },
            {
                "feature": "age",
                "bin": "≥ 26",
                "n": 810,
                "bad_rate": 0.27,
                "woe": 0.14,
                "points": 52,
            },
        ]
    },
    query=CardQuery,
)

FAMILY = Family("scorecard", __name__, ScorecardParams, complexity=1, analyses={"scorecard": _CARD})
