"""Making a retry safe."""

import hashlib
from typing import NamedTuple

import orjson

from cartera.core.errors import InvalidInput
from cartera.core.schema import Strict

HEADER = "Idempotency-Key"
LONGEST_KEY = 255


class Idempotency(NamedTuple):
    key: str
    #: Of the request's meaning, whatever the order of its keys or its spacing.
    request_sha256: str

    @classmethod
    def of(cls, key: str | None, request: Strict) -> "Idempotency | None":
        if key is None:
            return None
        if not 0 < len(key) <= LONGEST_KEY:
            raise InvalidInput(f"An {HEADER} has 1 to {LONGEST_KEY} characters.", HEADER)
        meaning = orjson.dumps(vars(request), option=orjson.OPT_SORT_KEYS)
        return cls(key, hashlib.sha256(meaning).hexdigest())

    def nth(self, position: int) -> "Idempotency":
        """For each decision of a batch. No header can hold a line break, so none can clash."""
        return self._replace(key=f"{self.key}\n{position}") if position else self

    def require_same(self, request_sha256: str | None) -> None:
        if request_sha256 != self.request_sha256:
            raise InvalidInput(f"This {HEADER} was used before, with another request.", HEADER)
