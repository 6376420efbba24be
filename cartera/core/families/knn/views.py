"""The analyses of a nearest-neighbours model. None of them shows a training row."""

from dataclasses import asdict
from typing import cast

from cartera.core.families.knn.model import NearestNeighbours
from cartera.core.schema import Strict
from cartera.core.study import Study
from cartera.core.views import Chart, Panel, Series, View


def k_table(study: Study, query: Strict) -> View:
    model = cast(NearestNeighbours, study.trained.model)
    rows = [asdict(trial) | {"selected": trial.k == model.k} for trial in model.trials]
    aucs = Series("", [str(row["k"]) for row in rows], [row["auc"] for row in rows])
    picture = Chart([Panel("Choice of k", "Neighbours", "Held-out AUC", [aucs])])
    return View({"k": model.k, "rows": rows}, rows, picture=picture)
