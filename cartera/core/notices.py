"""What a fit or a decision wants a person to know."""

from dataclasses import dataclass

#: A version with one of these warnings goes live only when someone accepts it by name.
BLOCKING = frozenset({"possible_leak", "no_signal"})


@dataclass(frozen=True, slots=True)
class Notice:
    """A warning. `code` is for programs, `message` for people."""

    code: str
    feature: str | None
    message: str
