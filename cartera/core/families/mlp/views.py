"""The analyses of a neural network."""

from itertools import zip_longest
from typing import cast

from cartera.core.arrays import Json
from cartera.core.families.mlp.model import Perceptron, Trial
from cartera.core.schema import Strict
from cartera.core.study import Study
from cartera.core.views import Chart, Panel, Series, View


def learning_curve(study: Study, query: Strict) -> View:
    model = cast(Perceptron, study.trained.model)
    sizes = [
        {
            "hidden": trial.hidden,
            "epochs": len(trial.train_loss),
            "best_epoch": trial.best_epoch,
            "validation_loss": min(trial.validation_loss, default=None),
            "selected": trial is model.chosen,
        }
        for trial in model.trials
    ]
    data = {
        "hidden": model.hidden,
        "best_epoch": model.chosen.best_epoch,
        "rows": _epochs(model.chosen),
        "sizes": sizes,
    }
    table = [{"hidden": _name(trial)} | row for trial in model.trials for row in _epochs(trial)]
    return View(data, table, picture=Chart([_panel(trial) for trial in model.trials]))


def _epochs(trial: Trial) -> list[Json]:
    losses = zip_longest(trial.train_loss, trial.validation_loss)
    return [
        {"epoch": epoch, "train_loss": train, "validation_loss": validation}
        for epoch, (train, validation) in enumerate(losses, start=1)
    ]


def _panel(trial: Trial) -> Panel:
    curves = {"Training": trial.train_loss, "Validation": trial.validation_loss}
    series = [Series(name, range(1, len(loss) + 1), loss) for name, loss in curves.items() if loss]
    return Panel(f"{_name(trial)} hidden units", "Epoch", "Log loss", series)


def _name(trial: Trial) -> str:
    return " × ".join(map(str, trial.hidden))
