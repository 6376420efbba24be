"""The one tree of errors. A message says what was wrong and what would be right."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

LONGEST_ECHO = 80
MOST_LISTED = 20


class CarteraError(Exception):
    """Something that the caller can be told in plain words."""

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.errors = [{"field": field, "message": message}] if field else []


class InvalidInput(CarteraError):
    """The request or the data is wrong."""

    @classmethod
    def of(cls, faults: Sequence[tuple[str, str]]) -> "InvalidInput":
        """One error for several (field, message) faults."""
        error = cls(" ".join(message for _, message in faults[:3]))
        error.errors = [{"field": field, "message": text} for field, text in faults[:MOST_LISTED]]
        return error


class TooLarge(CarteraError):
    """The input is past a stated limit."""


class NotFound(CarteraError):
    """No such thing."""


class Conflict(CarteraError):
    """The request is well formed, but the present state forbids it."""


class Unavailable(CarteraError):
    """The work could not be done now; the same request may succeed later."""


def quoted(value: object) -> str:
    """A user's value for a message, cut so that an error never echoes a large input."""
    text = str(value)
    return f'"{text}"' if len(text) <= LONGEST_ECHO else f'"{text[:LONGEST_ECHO]}…"'


def listed(values: Iterable[object]) -> str:
    """The first few of a user's values, for a message."""
    items = list(values)
    shown = ", ".join(quoted(item) for item in items[:MOST_LISTED])
    return shown if len(items) <= MOST_LISTED else f"{shown} and {len(items) - MOST_LISTED} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """` Did you mean "income"?`, or nothing when no known name is near."""
    by_folded = {each.casefold(): each for each in known}
    near = get_close_matches(name[:LONGEST_ECHO].casefold(), by_folded, n=1, cutoff=0.5)
    return f" Did you mean {quoted(by_folded[near[0]])}?" if near else ""
