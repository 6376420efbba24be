"""Any analysis of any model, by name."""

from dataclasses import replace

from cartera.core.catalog import analysis_of
from cartera.core.evaluation import views
from cartera.core.odds import Scale
from cartera.core.rendering.tables import as_text
from cartera.core.study import Study
from cartera.core.trained import Trained
from cartera.core.views import View


def analyse(study: Study, name: str, query: object) -> View:
    """The evaluation or the family's own analysis called `name`. `query` is its options."""
    family = study.trained.family
    options = analysis_of(family, name).query.parse(query)
    is_own = name in family.analyses
    view: View = getattr(family.part("views") if is_own else views, name)(study, options)
    return _with_recalibration(view, study.trained) if is_own and study.trained.shift else view


def _with_recalibration(view: View, trained: Trained) -> View:
    """A family's tables show the model as it was fitted, so each form says what to add to it."""
    points = -(trained.model.scale or Scale()).factor * trained.shift
    note = (
        f"This version is recalibrated: add {trained.shift:+.6f} to the log-odds of default "
        f"shown here, or {points:+.2f} to the score."
    )
    added = {"log_odds": trained.shift, "points": points, "note": note}
    table = view.table and [{**row, "recalibration_log_odds": trained.shift} for row in view.table]
    data = view.data | {"recalibration": added}
    return replace(view, data=data, table=table, text=f"{note}\n\n{as_text(view)}")
