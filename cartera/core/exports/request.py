"""What may be asked of an export, and of an import."""

from typing import Literal

from cartera.core.schema import Strict

ExportFormat = Literal["json", "sql", "pmml", "xlsx"]
DialectName = Literal["sqlite", "postgres"]

MOST_IMPORT_BYTES = 256 << 20


class ExportRequest(Strict):
    format: ExportFormat = "json"
    """`json` can be imported again; `sql` and `pmml` give the PD; `xlsx` holds the tables."""
    dialect: DialectName = "sqlite"
    """The database that `sql` is written for."""
