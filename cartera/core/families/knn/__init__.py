"""k nearest neighbours: an applicant is as risky as the past loans that are most alike."""

from cartera.core.families.knn.params import KnnParams
from cartera.core.family import Analysis, Family

FAMILY = Family(
    name="knn",
    package=__name__,
    params=KnnParams,
    complexity=5,
    analyses={
        "k_table": Analysis(
            "Each number of neighbours that was tried, and how it did on held-out folds.",
            {
                "k": 256,
                "rows": [
                    {"k": 1, "auc": 0.6224, "brier": 0.2631, "selected": False},
                    {"k": 256, "auc": 0.7911, "brier": 0.1415, "selected": True},
                ],
            },
        )
    },
)
