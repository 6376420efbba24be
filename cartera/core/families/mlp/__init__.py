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
            {
                "hidden": [32],
                "best_epoch": 3,
                "rows": [{"epoch": 1, "train_loss": 0.4954, "validation_loss": 0.4836}],
                "sizes": [
                    {
                        "hidden": [32],
                        "epochs": 8,
                        "best_epoch": 3,
                        "validation_loss": 0.41,
                        "selected": True,
                    }
                ],
            },
        )
    },
)
