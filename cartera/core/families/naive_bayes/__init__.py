"""Naive Bayes: each field is evidence of its own, and the evidence adds up."""

from cartera.core.families.naive_bayes.params import NaiveBayesParams
from cartera.core.family import Analysis, Family

FAMILY = Family(
    name="naive_bayes",
    package=__name__,
    params=NaiveBayesParams,
    complexity=4,
    analyses={
        "tables": Analysis(
            "What each value of each field adds to the log-odds of default.",
            {
                "prior_log_odds": -1.2083,
                "rows": [
                    {
                        "feature": "income",
                        "bin": "< 11635.41",
                        "n": 160,
                        "share_of_good": 0.0747,
                        "share_of_bad": 0.1848,
                        "evidence": 0.8057,
                    }
                ],
            },
        )
    },
)
