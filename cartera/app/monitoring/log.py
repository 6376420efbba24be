"""Reading the log in columns, a slice at a time, whether a decision came by itself or in a file."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.batches import parts
from cartera.app.db import Row
from cartera.app.decisions.ids import WRITERS, first_id_at
from cartera.app.decisions.service import MADE
from cartera.app.decisions.tables import decisions
from cartera.app.monitoring.columns import (
    LEAST_EXACT,
    digits,
    in_integers,
    pages,
    probabilities,
    words,
)
from cartera.app.outcomes.tables import outcomes
from cartera.app.registry.tables import models
from cartera.core.arrays import Bools, Floats, Ints
from cartera.core.monitoring.asked import REFUSED, Asked
from cartera.core.monitoring.queries import Period
from cartera.core.scoring import VERDICTS, Scorer
from cartera.core.tables.grid import distinct, flags
from cartera.core.values import NumberStyle

_LAST_ID = 2**63 - 1
_VERDICT = sa.case({name: at for at, name in enumerate(VERDICTS)}, value=decisions.c.decision)


@dataclass(frozen=True)
class Scope:
    """The decisions that count: these versions' live ones, from id `first` to before `end`."""

    model_ids: Sequence[str]
    first: int = 0
    end: int = _LAST_ID

    @classmethod
    def of(cls, model_ids: Sequence[str], period: Period) -> "Scope":
        first = first_id_at(period.since) if period.since else 0
        return cls(model_ids, first, first_id_at(period.until) if period.until else _LAST_ID)

    def select(self, *columns: Any) -> sa.Select[*tuple[Any, ...]]:
        within = decisions.c.id >= self.first, decisions.c.id < self.end
        return sa.select(*columns).where(*within, self.live, MADE)

    @property
    def live(self) -> sa.ColumnElement[bool]:
        return decisions.c.model_id.in_(self.model_ids) & ~decisions.c.trial


@dataclass(frozen=True)
class Logged:
    """Some decisions, by rising id."""

    ids: Ints
    pd: Floats
    #: Positions in `VERDICTS`.
    verdict: Ints
    asked: Asked


class Outcomes:
    """The outcomes of the decisions in a scope's period."""

    def __init__(self, backend: Backend, scope: Scope) -> None:
        query = sa.select(outcomes.c.decision_id, outcomes.c.bad.cast(sa.Integer))
        found = [
            (ids, digits(bad) == 1) for ids, (bad,) in pages(backend, query, scope.first, scope.end)
        ]
        found.sort(key=lambda page: page[0][0])
        self._ids, self._bad = joined([*found, (np.array([_LAST_ID]), np.array([False]))], 2)

    def of(self, ids: Ints) -> Floats:
        """(rows,) 1 for bad, 0 for good, and NaN where nothing was reported."""
        at = self._ids.searchsorted(ids)
        return np.where(self._ids[at] == ids, self._bad[at], np.nan)


def versions_of(backend: Backend, name: str) -> list[str]:
    with backend.engine.connect() as db:
        return list(db.scalars(sa.select(models.c.id).filter_by(name=name)))


def read_log(
    backend: Backend, scope: Scope, names: Sequence[str], wanted: Collection[str]
) -> Iterator[Logged]:
    """The decisions, with the `wanted` among a training file's column `names`."""
    for ids, pd, verdict, applicants in _unfiled(backend, scope, decisions.c.applicant):
        yield Logged(ids, pd, verdict, Asked.from_json(applicants, len(ids), names, wanted))

    def sources(own: Sequence[str]) -> Mapping[str, str]:
        return parts.sources(own, names, wanted)

    def columns(file: pq.ParquetFile) -> list[str]:
        return [parts.OWN + name for name in sources(parts.own_names(file)).values()]

    for batch, ids, part in _filed(backend, scope, columns):
        own = [name.removeprefix(parts.OWN) for name in part.column_names[2:]]
        asked = _asked(batch, part, sources(own))
        yield Logged(ids, part["pd"].to_numpy(), _positions(part["decision"]), asked)


def read_answers(backend: Backend, scope: Scope) -> Iterator[tuple[Ints, Floats, Ints, Any]]:
    """The decisions without their applicants: ids, PDs, verdicts, and grades in Arrow."""
    for ids, pd, verdict, grades in _unfiled(backend, scope, decisions.c.grade):
        yield ids, pd, verdict, words(grades)
    for _, ids, part in _filed(backend, scope, lambda _: ["grade"]):
        grades = part["grade"].unify_dictionaries()
        yield ids, part["pd"].to_numpy(), _positions(part["decision"]), grades


def as_scored_by(
    backend: Backend, scope: Scope, scorer: Scorer
) -> Iterator[tuple[Logged, Bools, Floats]]:
    """The decisions, which of their applicants `scorer` would take, and those as it codes them."""
    contract = scorer.contract
    fields = [contract.fields[position] for position in contract.read]
    for logged in read_log(backend, scope, scorer.trained.columns, {f.name for f in fields}):
        x = np.full((len(logged.ids), len(contract.fields)), np.nan, order="F")
        x[:, contract.read] = logged.asked.coded(fields)
        taken = ~contract.empty(x) & ~(x == REFUSED).any(axis=1)
        yield logged, taken, x[taken]


def by_month(ids: Ints) -> Iterator[tuple[str, slice]]:
    """Each month of these rising ids, and its rows."""
    for month, first, end in months_between(int(ids[0]), int(ids[-1])):
        if (start := ids.searchsorted(first)) < (stop := ids.searchsorted(end)):
            yield month, slice(start, stop)


def months_between(first_id: int, last_id: int) -> Iterator[tuple[str, int, int]]:
    """Each month in UTC, with its first id and the next month's."""
    first, last = moments_of(np.array([first_id, last_id])).astype("datetime64[M]")
    months = np.arange(first, last + 2)
    ids = (months.astype("datetime64[us]").astype(np.int64) * WRITERS).tolist()
    return zip(map(str, months), ids, ids[1:], strict=False)


def moments_of(ids: Ints) -> Any:
    return (ids // WRITERS).astype("datetime64[us]")


def joined(slices: Sequence[Sequence[Any]], columns: int) -> list[Any]:
    """Each of the columns of these slices, end to end. There may be no slice."""
    return [np.concatenate([each[at] for each in slices] or [[]]) for at in range(columns)]


def _unfiled(
    backend: Backend, scope: Scope, column: sa.ColumnElement[str]
) -> Iterator[tuple[Ints, Floats, Ints, bytes]]:
    """Of the decisions that came in no file: ids, PDs, verdicts, and this column's lines."""
    query = sa.select(decisions.c.id, *in_integers(decisions.c.pd), _VERDICT, column).where(
        decisions.c.batch_id.is_(None), scope.live
    )
    for ids, (high, low, verdicts, lines) in pages(backend, query, scope.first, scope.end):
        pd = probabilities(high, low)
        if tiny := ids[pd < LEAST_EXACT].tolist():
            exact = sa.select(decisions.c.id, decisions.c.pd).where(decisions.c.id.in_(tiny))
            with backend.engine.connect() as db:
                found = db.execute(exact).all()
            pd[ids.searchsorted([id for id, _ in found])] = [value for _, value in found]
        yield ids, pd, digits(verdicts), lines


def _filed(
    backend: Backend, scope: Scope, columns: Callable[[pq.ParquetFile], list[str]]
) -> Iterator[tuple[Row, Ints, pa.Table]]:
    """Of the others: their batch, their ids, and "pd", "decision" and these columns."""

    def read(batch: Row, start: int, ids: Ints) -> tuple[Row, Ints, pa.Table]:
        file = parts.open_part(backend, batch, start)
        part = file.read(["pd", "decision", *columns(file)])
        kept = (ids >= scope.first) & (ids < scope.end) & flags(part["pd"].is_valid())
        return (batch, ids, part) if kept.all() else (batch, ids[kept], part.filter(kept))

    with ThreadPoolExecutor(1) as ahead:
        coming = (
            ahead.submit(read, batch, start, ids)
            for batch in parts.ready_batches(backend, scope.first, scope.end)
            if batch.request["model"]["id"] in scope.model_ids and not batch.request["trial"]
            for start, ids in parts.slices(batch)
            if ids[-1] >= scope.first and ids[0] < scope.end
        )
        # In pairs, so that the next part is being read while this one is used.
        for this, _ in pairwise(chain(coming, [None])):
            if this and len(this.result()[1]):
                yield this.result()


def _asked(batch: Row, part: pa.Table, sources: Mapping[str, str]) -> Asked:
    written = batch.result["styles"]
    columns = {n: [parts.as_read(batch, part[parts.OWN + own])] for n, own in sources.items()}
    styles = {n: NumberStyle(**written[own]) for n, own in sources.items() if own in written}
    return Asked(part.num_rows, columns, styles)


def _positions(verdicts: pa.ChunkedArray) -> Ints:
    names, codes = distinct(verdicts.unify_dictionaries())
    return np.array([VERDICTS.index(name) for name in names.to_pylist()], np.int8)[codes]
