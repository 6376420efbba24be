"""A batch's decisions in Parquet files, one for each slice of its rows.

They are the log's record of what each row asked and was answered. The database holds only a
short row for each decision, which is why a million of them take a second.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cartera.app.backend import Backend
from cartera.app.batches.schemas import KIND
from cartera.app.db import Row
from cartera.app.decisions.ids import WRITERS
from cartera.app.jobs.tables import jobs
from cartera.core.arrays import Ints, Json
from cartera.core.bulk import answer_in
from cartera.core.names import find_column
from cartera.core.tables.grid import Cells
from cartera.core.values import Labels, NumberStyle, parse_number

#: The caller's columns are stored behind this prefix, so that none can clash with ours.
OWN = "own:"
ERASED = "This applicant was erased."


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


def open_part(backend: Backend, batch: Row, start: int) -> pq.ParquetFile:
    """The slice that begins at row `start`."""
    return pq.ParquetFile(backend.blobs.open(part_key(batch.id, batch.attempts, start)))


def own_names(part: pq.ParquetFile) -> list[str]:
    return [name.removeprefix(OWN) for name in part.schema_arrow.names if name.startswith(OWN)]


def read_part(backend: Backend, batch: Row, start: int) -> tuple[pa.Table, pa.Table]:
    """The caller's cells and our results."""
    file = open_part(backend, batch, start)
    part, names = file.read(), own_names(file)
    own = [OWN + name for name in names]
    return part.select(own).rename_columns(names), part.drop(own)


def slices(batch: Row) -> Iterator[tuple[int, Ints]]:
    """Each slice's first row, and an id for each of its rows, whether or not it was decided."""
    rows, step = batch.result["rows"], batch.result["slice_rows"]
    for start in range(0, rows, step):
        yield start, batch.result["first_id"] + WRITERS * np.arange(start, min(start + step, rows))


def all_parts(backend: Backend, batch: Row) -> Iterator[tuple[pa.Table, pa.Table]]:
    return (read_part(backend, batch, start) for start, _ in slices(batch))


def ready_batches(backend: Backend, first_id: int = 0, last_id: int = 2**63) -> list[Row]:
    """The finished batches that have a row with an id in this range."""
    with backend.engine.connect() as db:
        ready = db.execute(jobs.select().filter_by(kind=KIND, status="ready").order_by(jobs.c.id))
        return [
            batch
            for batch in ready
            if first_id - WRITERS * batch.result["rows"] < batch.result["first_id"] <= last_id
        ]


def sources(own: Sequence[str], names: Sequence[str], wanted: Collection[str]) -> Mapping[str, str]:
    """For the `wanted` among the training file's column `names`, the caller's column."""
    spellings = Labels(names)
    found = {names[at]: name for name in own if (at := spellings.find(name)) is not None}
    return {name: name if name in own else found[name] for name in wanted if name in found}


def as_read(batch: Row, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of the caller's, with the batch's own spellings of a blank made null."""
    return Cells("", cells).without(batch.request["options"]["blanks"]).values


def reference_column(names: Sequence[str], asked: str | None) -> str | None:
    position = (
        find_column(asked, names, "reference_column") if asked else Labels(names).find("reference")
    )
    return None if position is None else names[position]


def references(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """As `/score` would take them: without the control characters that Postgres refuses."""
    printable = pc.replace_substring_regex(cells.cast(pa.string()), r"[\x00-\x1f]", " ")
    text = pc.utf8_slice_codeunits(pc.utf8_trim_whitespace(printable), 0, 500)
    return pc.if_else(pc.equal(text, ""), None, text)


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
        cells, results = (
            each.take(list(rows.values())) for each in read_part(backend, batch, start)
        )
        cells = pa.table([as_read(batch, column) for column in cells.columns], cells.column_names)
        for id, applicant, result in zip(rows, cells.to_pylist(), results.to_pylist(), strict=True):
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
