"""The stored files that the database names. Any other is a leftover, or unfinished."""

from collections.abc import Iterator

import sqlalchemy as sa

from cartera.app.batches.parts import part_key
from cartera.app.batches.schemas import KIND
from cartera.app.datasets.service import blob_of
from cartera.app.datasets.tables import datasets
from cartera.app.jobs.tables import jobs
from cartera.app.registry.tables import artefacts


def named_files(db: sa.Connection) -> Iterator[str]:
    yield from map(blob_of, db.scalars(sa.select(datasets.c.id)))
    yield from filter(None, db.scalars(sa.select(artefacts.c.arrays_file)))
    for batch in db.execute(jobs.select().filter_by(kind=KIND, status="ready")):
        for start in range(0, batch.result["rows"], batch.result["slice_rows"]):
            yield part_key(batch.id, batch.attempts, start)
