"""Lists, newest first, a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

import sqlalchemy as sa
from fastapi import Depends, Query
from pydantic import BaseModel

from cartera.app.db import Row
from cartera.core.errors import InvalidInput

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: Sequence[Item]
    next: str | None


@dataclass
class PageRequest:
    limit: Annotated[int, Query(ge=1, le=1000)] = 100
    cursor: Annotated[str | None, Query(max_length=40, pattern=r"^\w+$")] = None

    def rows(
        self, db: sa.Connection, query: sa.Select[Any], key: sa.ColumnElement[Any]
    ) -> tuple[Sequence[Row], str | None]:
        """This page of `query`, by falling `key`, and the cursor of the next."""
        if self.cursor is not None:
            query = query.where(key < (self.position if _counts(key) else self.cursor))
        rows = db.execute(query.order_by(key.desc()).limit(self.limit + 1)).all()
        more = len(rows) > self.limit
        return rows[: self.limit], str(rows[-2]._mapping[key]) if more else None

    def of(
        self,
        db: sa.Connection,
        query: sa.Select[Any],
        key: sa.ColumnElement[Any],
        item: Callable[[Row], Item],
    ) -> Page[Item]:
        rows, cursor = self.rows(db, query, key)
        return Page(items=[item(row) for row in rows], next=cursor)

    @property
    def position(self) -> int:
        """The cursor, where it is a number."""
        cursor = self.cursor or "0"
        if not cursor.isdecimal() or int(cursor) >= 2**63:
            raise InvalidInput('The cursor must be the "next" of an earlier page.', "cursor")
        return int(cursor)


def _counts(key: sa.ColumnElement[Any]) -> bool:
    return isinstance(key.type, sa.Integer)


Paging = Annotated[PageRequest, Depends()]
