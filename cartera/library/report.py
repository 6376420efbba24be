"""An analysis, as a terminal and a notebook show it."""

from dataclasses import dataclass
from html import escape
from typing import Any

import orjson
import pyarrow as pa

from cartera.core.arrays import Json
from cartera.core.rendering.formats import render
from cartera.core.serial import to_json
from cartera.core.views import View


@dataclass(frozen=True, repr=False)
class Report:
    """It prints as its table. In a notebook it shows its picture too."""

    view: View

    @property
    def data(self) -> Json:
        """What the service answers as JSON."""
        data: Json = orjson.loads(render(self.view, "json"))
        return data

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def to_pandas(self) -> Any:
        """The table as a DataFrame."""
        rows = orjson.loads(to_json(self.view.table or []))
        names = dict.fromkeys(name for row in rows for name in row)
        return pa.table({name: [row.get(name) for row in rows] for name in names}).to_pandas()

    def csv(self) -> str:
        return render(self.view, "csv").decode()

    def svg(self) -> str:
        return render(self.view, "svg").decode()

    def __repr__(self) -> str:
        return render(self.view, "text").decode().rstrip()

    def _repr_html_(self) -> str:
        return f"{self.svg() if self.view.picture else ''}<pre>{escape(repr(self))}</pre>"
