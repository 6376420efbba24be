"""A library's complaint about a file, in our words."""

from collections.abc import Iterator
from contextlib import contextmanager

from cartera.core.errors import CarteraError, InvalidInput, quoted


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Whatever a parser raises here means that the file is at fault."""
    try:
        yield
    except (CarteraError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is not an `Exception`.
        message = f"The {what} cannot be read: it is damaged or cut off ({quoted(error)})."
        raise InvalidInput(message, "file") from None
