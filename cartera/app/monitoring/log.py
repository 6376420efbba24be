"""Reading the log in columns, a slice at a time, whether a decision came by itself or in a file."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.batches import parts
from cartera.app.db import Row
from cartera.app.decisions.ids import WRITERS, first_id_at
from cartera.app.decisions.service import MADE
from cartera.app.decisions.tables import decisions
from cartera.app.outcomes.tables import outcomes
from cartera.app.registry.tables import models
from cartera.core.arrays import Bools, Floats, Ints
from cartera.core.monitoring.asked import REFUSED, Asked
from cartera.core.monitoring.queries import Period
from cartera.core.scoring import VERDICTS, Scorer
from cartera.core.tables.grid import flags
from cartera.core.values import NumberStyle

ROWS_PER_PAGE = 1 << 14
_LAST_ID = 2**63 - 1
_DTYPES: dict[type, str] = {sa.BigInteger: "i8", sa.Double: "f8", sa.Boolean: "?"}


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
        of_models = decisions.c.model_id.in_(self.model_ids)
        within = decisions.c.id >= self.first, decisions.c.id < self.end
        return sa.select(*columns).where(*within, of_models, ~decisions.c.trial, MADE)


@dataclass(frozen=True)
class Logged:
    """Some decisions, by rising id."""

    ids: Ints
    pd: Floats
    #: Positions in `VERDICTS`.
    verdict: Ints
    asked: Asked


class Outcomes:
    """The outcomes of a scope's decisions."""

    def __init__(self, backend: Backend, scope: Scope) -> None:
        pages = list(with_outcomes(backend, scope, outcomes.c.bad))
        self._ids, self._bad = joined([*pages, (np.array([_LAST_ID]), np.array([False]))], 2)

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
    columns = (decisions.c.pd, decisions.c.decision, decisions.c.applicant)
    for ids, pd, verdicts, applicants in _pages(
        backend, scope, columns, decisions.c.batch_id.is_(None)
    ):
        asked = Asked.from_json(applicants.tolist(), names, wanted)
        yield Logged(ids.copy(), pd.copy(), _positions(pa.array(verdicts)), asked)
    for batch in parts.ready_batches(backend, scope.first, scope.end):
        if batch.request["model"]["id"] in scope.model_ids and not batch.request["trial"]:
            yield from _filed(backend, batch, scope, names, wanted)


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


def with_outcomes(backend: Backend, scope: Scope, *columns: Any) -> Iterator[list[Any]]:
    """The ids, and these columns, of the decisions that have an outcome."""
    return _pages(backend, scope, columns, outcomes.c.decision_id == decisions.c.id)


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


def _pages(
    backend: Backend, scope: Scope, columns: Sequence[Any], condition: sa.ColumnElement[bool]
) -> Iterator[list[Any]]:
    """Each page is a query of its own: a long one would keep SQLite from emptying its WAL."""

    def page(first: int) -> list[Any]:
        query = Scope(scope.model_ids, first, scope.end).select(decisions.c.id, *columns)
        with backend.engine.connect() as db:
            result = db.execute(
                query.where(condition).order_by(decisions.c.id).limit(ROWS_PER_PAGE)
            )
            kinds = [("", _DTYPES.get(type(each.type), "O")) for each in query.selected_columns]
            # The driver's own tuples, each freed as it is read: a list would wake the collector.
            rows = np.fromiter(cast(Iterator[Any], result.cursor), kinds)
        return [rows[name] for name in rows.dtype.names or ()]

    with ThreadPoolExecutor(1) as ahead:
        coming = ahead.submit(page, scope.first)
        while len((found := coming.result())[0]):
            coming = ahead.submit(page, int(found[0][-1]) + 1)
            yield found


def _filed(
    backend: Backend, batch: Row, scope: Scope, names: Sequence[str], wanted: Collection[str]
) -> Iterator[Logged]:
    written = batch.result["styles"]
    for start, ids in parts.slices(batch):
        kept = (ids >= scope.first) & (ids < scope.end)
        if not kept.any():
            continue
        file = parts.open_part(backend, batch, start)
        sources = parts.sources(parts.own_names(file), names, wanted)
        part = file.read(["pd", "decision", *(parts.OWN + own for own in sources.values())])
        kept &= flags(part["pd"].is_valid())
        if not kept.any():
            continue
        part = part if kept.all() else part.filter(kept)
        columns = {n: [parts.as_read(batch, part[parts.OWN + own])] for n, own in sources.items()}
        styles = {n: NumberStyle(**written[own]) for n, own in sources.items() if own in written}
        asked = Asked(part.num_rows, columns, styles)
        yield Logged(ids[kept], part["pd"].to_numpy(), _positions(part["decision"]), asked)


def _positions(verdicts: pa.Array | pa.ChunkedArray) -> Ints:
    return np.asarray(pc.index_in(verdicts, pa.array(VERDICTS)).to_numpy(), np.int8)
