"""How often each key may call."""

import time

from cartera.app.problems import TooMany


class Rates:
    """Counts each key's requests to this process, a second at a time."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._second = 0
        self._counts: dict[str, int] = {}

    def count(self, key_id: str) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._counts = second, {}
        self._counts[key_id] = count = self._counts.get(key_id, 0) + 1
        if count > self._most:
            raise TooMany(f"A key may make {self._most:,} requests a second.")
