"""A model in any format."""

from typing import cast

from cartera.core.errors import InvalidInput
from cartera.core.exports.description import Description
from cartera.core.exports.dialects import DIALECTS
from cartera.core.exports.document import as_json
from cartera.core.exports.pmml import as_pmml
from cartera.core.exports.request import ExportRequest
from cartera.core.exports.sql import as_sql
from cartera.core.exports.workbook import as_workbook
from cartera.core.study import Study
from cartera.core.trained import Trained


def export(study: Study, name: str, request: ExportRequest) -> bytes:
    """`name` is what the model is called in the file."""
    trained = study.trained
    match request.format:
        case "json":
            return as_json(trained, name)
        case "sql":
            return as_sql(describe(trained), DIALECTS[request.dialect], trained.columns).encode()
        case "pmml":
            return as_pmml(describe(trained), name, trained.features)
        case "xlsx":
            return as_workbook(study, name)


def describe(trained: Trained) -> Description:
    """What `trained.predict` does."""
    if trained.outcome.kind != "binary":
        raise InvalidInput(
            "This model gives no PD, so it has no SQL or PMML. Ask for json.", "format"
        )
    description = cast(Description, trained.family.part("export").describe(trained.model))
    return description.recalibrated(trained.shift) if trained.shift else description
