"""Any analysis of any model, by name."""

from typing import cast

from cartera.core.catalog import analysis_of
from cartera.core.evaluation import views
from cartera.core.study import Study
from cartera.core.views import View


def analyse(study: Study, name: str, query: object) -> View:
    """The evaluation or the family's own analysis called `name`. `query` is its options."""
    family = study.trained.family
    options = analysis_of(family, name).query.parse(query)
    module = family.part("views") if name in family.analyses else views
    return cast(View, getattr(module, name)(study, options))
