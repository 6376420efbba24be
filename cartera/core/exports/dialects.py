"""How each database spells names, text and numbers so that it reads back exactly what was meant."""

from abc import ABC, abstractmethod
from fractions import Fraction

from cartera.core.errors import InvalidInput, quoted
from cartera.core.exports.request import DialectName
from cartera.core.features import Feature

#: Stands for a line break in a user's text until the query has been indented.
KEPT_BREAK = "\0"
#: Every whole number up to this is a float.
_EXACT = 2**53
#: The largest power of two that is an integer in SQL.
_WORD_BITS = 62


class Dialect(ABC):
    title: str
    least: str
    greatest: str
    #: Keeps the planner from pasting a step's expressions into each place that uses them.
    fence: str

    def column(self, feature: Feature) -> str:
        """A field's value, or NULL for a blank."""
        # Unqualified, a quoted name that matches no column would be a string to SQLite.
        column = "applicants." + _enclosed(feature.name, '"')
        return f"NULLIF(CAST({column} AS TEXT), '')" if feature.is_category else self.amount(column)

    def text(self, value: str) -> str:
        return _enclosed(value, "'")

    def exactly(self, number: float) -> str:
        """A number to compare with, where the last bit decides."""
        return repr(float(number))

    @abstractmethod
    def amount(self, column: str) -> str:
        """A numeric column as a float."""

    @abstractmethod
    def identity(self, name: str) -> bytes:
        """What the database keeps of a column's name."""


class Sqlite(Dialect):
    title, least, greatest, fence = "SQLite", "min", "max", "LIMIT -1 OFFSET 0"

    def exactly(self, number: float) -> str:
        """SQLite may read a decimal fraction one bit off, but it divides whole numbers exactly."""
        written = super().exactly(number)
        decimal, binary = Fraction(written), Fraction(number)
        if decimal == binary and abs(number) < _EXACT:
            return written
        places = len(written.partition(".")[2])
        if (
            "e" not in written
            and max(abs(digits := int(decimal * 10**places)), 10**places) < _EXACT
        ):
            return f"({digits}.0 / {10**places})"
        doublings = (binary.numerator & -binary.numerator).bit_length() - 1
        halvings = binary.denominator.bit_length() - 1
        odd = binary.numerator >> doublings
        return f"({odd}.0{_powers_of_two('*', doublings)}{_powers_of_two('/', halvings)})"

    def amount(self, column: str) -> str:
        return f"CAST(NULLIF({column}, '') AS REAL)"

    def identity(self, name: str) -> bytes:
        return name.encode().lower()


class Postgres(Dialect):
    title, least, greatest, fence = "Postgres", "least", "greatest", "OFFSET 0"

    def text(self, value: str) -> str:
        # In a plain string, what a backslash means depends on a setting of the session.
        return (
            "E" + super().text(value.replace("\\", "\\\\"))
            if "\\" in value
            else super().text(value)
        )

    def amount(self, column: str) -> str:
        return f"NULLIF(CAST({column} AS DOUBLE PRECISION), 'NaN')"

    def identity(self, name: str) -> bytes:
        return name.encode()[:63].decode(errors="ignore").encode()


DIALECTS: dict[DialectName, Dialect] = {"sqlite": Sqlite(), "postgres": Postgres()}


def _enclosed(text: str, mark: str) -> str:
    if "\0" in text:
        raise InvalidInput(f"SQL cannot hold the NUL character in {quoted(text)}.", "format")
    return mark + text.replace(mark, mark * 2).replace("\n", KEPT_BREAK) + mark


def _powers_of_two(operator: str, bits: int) -> str:
    steps = (min(bits - done, _WORD_BITS) for done in range(0, bits, _WORD_BITS))
    return "".join(f" {operator} {2**step}" for step in steps)
