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
            {},
        )
    },
)
