"""A multilayer perceptron, trained by back-propagation."""

from cartera.core.families.mlp.params import MlpParams
from cartera.core.family import Analysis, Family

FAMILY = Family(
    name="mlp",
    package=__name__,
    params=MlpParams,
    complexity=6,
    analyses={
        "learning_curve": Analysis(
            "The log loss after each epoch, and each size of network that was tried.",
            {},
        )
    },
)
