"""A batch's decisions in Parquet files, one for each slice of its rows.

They are the log's record of what each row asked and was answered. The database holds only a
short row for each decision, which is why a million of them take a second.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from cartera.app.backend import Backend
from cartera.app.db import Row
from cartera.app.decisions.ids import WRITERS
from cartera.core.arrays import Json
from cartera.core.bulk import answer_in
from cartera.core.values import NumberStyle, parse_number

#: The caller's columns are stored behind this prefix, so that none can clash with ours.
OWN = "own:"


def folder_of(batch_id: str) -> str:
    return f"batches/{batch_id}"


def write_part(backend: Backend, key: str, cells: pa.Table, results: pa.Table) -> None:
    names = [*(OWN + name for name in cells.column_names), *results.column_names]
    part = pa.table([*cells.columns, *results.columns], names=names)
    with backend.blobs.create(key) as stream:
        worded = [field.name for field in part.schema if pa.types.is_dictionary(field.type)]
        pq.write_table(part, stream, use_dictionary=worded, write_statistics=False)


def part_key(batch_id: str, attempt: int, start: int) -> str:
    return f"{folder_of(batch_id)}/{attempt}/{start}.parquet"


def read_part(backend: Backend, batch: Row, start: int) -> tuple[pa.Table, pa.Table]:
    """The caller's cells and our results, for the slice that begins at row `start`."""
    part = pq.ParquetFile(backend.blobs.open(part_key(batch.id, batch.attempts, start))).read()
    own = [name for name in part.column_names if name.startswith(OWN)]
    return part.select(own).rename_columns([name.removeprefix(OWN) for name in own]), part.drop(own)


def all_parts(backend: Backend, batch: Row) -> Iterator[tuple[pa.Table, pa.Table]]:
    for start in range(0, batch.result["rows"], batch.result["slice_rows"]):
        yield read_part(backend, batch, start)


def asked_and_answered(
    backend: Backend, batch: Row, ids: Iterable[int]
) -> Iterator[tuple[int, tuple[Json, Json]]]:
    """The applicant and the answer of these decisions of a batch, as `/score` would log them."""
    by_part: dict[int, dict[int, int]] = defaultdict(dict)
    for id in ids:
        row = (id - batch.result["first_id"]) // WRITERS
        by_part[row - row % batch.result["slice_rows"]][id] = row % batch.result["slice_rows"]
    versions = {key: batch.request[key] for key in ("model", "policy_version")}
    styles = {name: NumberStyle(**style) for name, style in batch.result["styles"].items()}
    for start, rows in by_part.items():
        tables = read_part(backend, batch, start)
        cells, results = (table.take(list(rows.values())).to_pylist() for table in tables)
        for id, applicant, result in zip(rows, cells, results, strict=True):
            answer = {"decision_id": result["decision_id"], **answer_in(result), **versions}
            yield id, (_with_numbers(applicant, styles), answer)


def _with_numbers(cells: Json, styles: dict[str, NumberStyle]) -> Json:
    """A row with its numbers read as its file wrote them, so that it means the same alone."""
    for name, style in styles.items():
        if (
            isinstance(cells[name], str)
            and (number := parse_number(cells[name], style)) is not None
        ):
            cells[name] = None if math.isnan(number) else number
    return dict(orjson.loads(orjson.dumps(cells, default=str)))
