"""From cells to typed columns. A convention belongs to a file or a column, never to a cell."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cartera.core.arrays import Floats
from cartera.core.errors import InvalidInput, listed, quoted
from cartera.core.tables.dates import PIVOT_YEAR, Dates, as_days_if_whole, mostly_dates
from cartera.core.tables.grid import LARGEST_EXACT, Cells, Grid, flags, in_parallel, sample_of
from cartera.core.tables.labels import (
    FEWEST_TO_JUDGE,
    Words,
    as_strings,
    is_id,
    is_named_like_id,
    words_of,
)
from cartera.core.tables.numbers import Convention, Evidence, parse_numbers, read_numbers, weigh
from cartera.core.tables.options import ColumnType, DateOrder, ReadOptions
from cartera.core.tables.table import Column, Table, find_column
from cartera.core.values import NumberStyle

MOST_NOTES = 200

_DATE_NAME = re.compile(r"\b(date|dt|dob|fecha|fec)\b")
_ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year"}

#: A column, and what to say of it.
Typed = tuple[Column, list[str]]


@dataclass(frozen=True)
class _Survey:
    """A first look at a column, before the file's conventions are known."""

    cells: Cells
    declared: ColumnType | None
    evidence: Evidence
    dates: Dates | None


def typed_table(grid: Grid, options: ReadOptions) -> Table:
    """Give each column its type, or say which cell stands in the way."""
    if grid.broken:
        raise InvalidInput.of([("file", message) for _, message in sorted(grid.broken.items())])
    names = [cells.name for cells in grid.columns]
    declared = {names[find_column(n, names, "options.types")]: t for n, t in options.types.items()}
    surveys = in_parallel(
        lambda cells: _survey(cells.without(options.blanks), declared.get(cells.name)), grid.columns
    )
    convention = Convention.of(survey.evidence for survey in surveys)
    orders = {order for each in surveys if each.dates and (order := each.dates.order)}
    typist = _Typist(grid, options, convention, orders.pop() if len(orders) == 1 else None)
    typed = in_parallel(typist.typed, surveys)
    notes = column_notes((column.name, note) for column, said in typed for note in said)
    return Table([column for column, _ in typed], (*grid.notes, *notes))


def column_notes(notes: Iterable[tuple[str, str]]) -> list[str]:
    """Each note once, after the columns of which it is true."""
    columns = defaultdict(list)
    for name, note in dict.fromkeys(notes):
        columns[note].append(name)
    said = [f"In {listed(names)}, {note}" for note, names in columns.items()]
    more = len(said) - MOST_NOTES
    return said if more <= 0 else [*said[:MOST_NOTES], f"{more} more notes are left out."]


def _survey(cells: Cells, declared: ColumnType | None) -> _Survey:
    words = Evidence(wordy=True)
    if declared not in (None, "number", "date") or (cells.labelled and declared is None):
        return _Survey(cells, declared or "category", words, None)
    if pa.types.is_temporal(cells.values.type) and declared != "number":
        return _Survey(cells, "date", words, None)
    evidence = words if declared == "date" else weigh(cells)
    may_be_dates = evidence.wordy or _DATE_NAME.search(words_of(cells.name))
    if declared == "date" or (declared is None and may_be_dates and mostly_dates(cells.text)):
        filled = cells.values.null_count < len(cells.values)
        return _Survey(cells, "date", words, Dates.of(cells.text) if filled else None)
    return _Survey(cells, declared, evidence, None)


@dataclass(frozen=True)
class _Typist:
    """Types columns in the light of the whole file."""

    grid: Grid
    options: ReadOptions
    convention: Convention
    date_order: DateOrder | None

    def typed(self, survey: _Survey) -> Typed:
        cells, declared = survey.cells, survey.declared
        if declared == "date":
            return self._dates(cells, survey.dates)
        may_be_numbers = declared == "number" or (declared is None and not survey.evidence.wordy)
        if may_be_numbers and (typed := self._numbers(survey)):
            return typed
        words = Words.of(cells.text)
        kind = declared or words.likely_type(cells.name)
        notes = [] if declared else self._numbers_among_words(survey, words)
        if kind != "category":
            return Column(cells.name, kind, as_strings(cells.text)), notes
        values, said = words.as_category(self.options.merge_labels)
        return Column(cells.name, kind, values), notes + said

    def _style(self, evidence: Evidence) -> NumberStyle:
        decimal = self.options.decimal or evidence.decimal_in(self.convention)
        return NumberStyle(decimal or ".", evidence.unit)

    def _numbers(self, survey: _Survey) -> Typed | None:
        """The column as numbers, or as the codes that its digits are. None if it holds words."""
        cells, style = survey.cells, self._style(survey.evidence)
        numbers = read_numbers(cells, style)
        if len(numbers.wrong) and (survey.declared or cells.is_numeric):
            raise self._not_a_number(cells, style, numbers.wrong.tolist())
        if len(numbers.wrong):
            return None
        blank = np.isnan(numbers.values)
        if survey.declared is None:
            if blank.all() and as_strings(cells.text).null_count < len(blank):
                return None
            if codes := self._codes(
                cells, numbers.values[~blank] if blank.any() else numbers.values
            ):
                return codes
        values = pa.chunked_array([pa.array(numbers.values, mask=blank if blank.any() else None)])
        notes = self._assumed_decimal(cells.name, survey.evidence, style)
        if style.unit:
            notes.append(
                f"the sign {quoted(style.unit)} is dropped and the number kept as written."
            )
        if values.null_count > cells.values.null_count:
            spellings = pc.unique(cells.text.filter(pa.array(blank))).drop_null().to_pylist()
            notes += [
                f"{quoted(s.strip())} is read as a blank." for s in spellings[:5] if s.strip()
            ]
        return Column(cells.name, "number", values, style), notes

    def _assumed_decimal(self, name: str, evidence: Evidence, style: NumberStyle) -> list[str]:
        """What to say of the decimal mark. Refuses where nothing settles it."""
        if self.options.decimal:
            return []
        if evidence.either and evidence.decimal_in(self.convention) is None:
            if (
                self.grid.likely_decimal == "."
                and "." in evidence.example
                and not self.convention.mixed
            ):
                return [
                    'the point is taken as decimal. If it marks thousands, set "decimal" to ",".'
                ]
            raise InvalidInput(
                f"Nothing in the file shows whether {quoted(evidence.example)} in {quoted(name)} "
                'has decimals or thousands. Set the option "decimal" to "." or ",".',
                "options.decimal",
            )
        return (
            ["the comma is decimal."]
            if style.decimal == "," and (evidence.comma or evidence.either)
            else []
        )

    def _codes(self, cells: Cells, numbers: Floats) -> Typed | None:
        """The column as an id or a category, if its whole numbers name things."""
        if len(numbers) == 0 or numbers.min() < 0 or not np.array_equal(numbers, np.rint(numbers)):
            return None
        named = is_named_like_id(cells.name) and is_id(
            cells.name, len(np.unique(numbers)), len(numbers)
        )
        if named or (cells.name == self.grid.columns[0].name and _counts_rows(numbers)):
            return Column(cells.name, "id", as_strings(cells.text)), []
        if not _are_codes(cells, numbers):
            return None
        kind = Words.of(cells.text).likely_type(cells.name)
        column, notes = self.typed(_Survey(cells, kind, Evidence(), None))
        return column, [*notes, 'the digits are kept as codes. If they are amounts, set "types".']

    def _numbers_among_words(self, survey: _Survey, words: Words) -> list[str]:
        """Refuses amounts with a stray word among them, which would pass for a category."""
        cells, style = survey.cells, self._style(survey.evidence)
        if is_named_like_id(cells.name) and words.likely_type(cells.name) == "id":
            return []
        found = Cells(cells.name, pa.chunked_array([words.found]))
        if (evidence := weigh(found)).wordy:
            return []
        style = NumberStyle(style.decimal, evidence.unit)
        parsed = parse_numbers(found.values, style)
        is_number = ~np.isnan(parsed.values)
        wrong = read_numbers(cells, style).wrong.tolist()
        if not wrong or not (evidence.decimal or is_number.any()):
            return []
        amounts = int(is_number.sum())
        varied = amounts > min(FEWEST_TO_JUDGE, words.sizes[is_number].sum() / 2)
        if evidence.decimal or (varied and amounts >= 2 * len(parsed.wrong)):
            raise self._not_a_number(cells, style, wrong)
        return [
            f"{self.grid.cell_at(cells, wrong[0])} is no number, so the numbers are labels too."
        ]

    def _not_a_number(self, cells: Cells, style: NumberStyle, rows: list[int]) -> InvalidInput:
        places = ", ".join(self.grid.cell_at(cells, row) for row in rows[:3])
        more = f" and {len(rows) - 3} more cells" if len(rows) > 3 else ""
        mark = "comma" if style.decimal == "," else "point"
        return InvalidInput(
            f"{quoted(cells.name)} holds numbers with a decimal {mark}, but also {places}{more}. "
            'Correct the file, list such values in the option "blanks", or make the column a '
            'category in the option "types".',
            cells.name,
        )

    def _dates(self, cells: Cells, dates: Dates | None) -> Typed:
        if dates is None:
            moments = cells.values.cast(pa.timestamp("us"), safe=False)
            return Column(cells.name, "date", as_days_if_whole(moments)), []
        order, notes = self.options.date_order or dates.order or self.date_order, []
        if dates.ambiguous and order is None:
            raise InvalidInput(
                f"Nothing in the file shows whether {quoted(dates.ambiguous)} in {quoted(cells.name)} "
                'has the day or the month first. Set the option "date_order" to "dmy" or "mdy".',
                "options.date_order",
            )
        values, wrong = dates.read(order or "dmy")
        if len(wrong):
            raise InvalidInput(
                f"{quoted(cells.name)} holds dates, but also {self.grid.cell_at(cells, int(wrong[0]))}. "
                'Correct the file, or set the option "date_order", "blanks" or "types".',
                cells.name,
            )
        if order and dates.ambiguous and not self.options.date_order:
            notes.append(f"dates are read as {_ORDERS[order]}.")
        if dates.has_short_years:
            notes.append(
                f"years of two digits are read as {1900 + PIVOT_YEAR} to {1999 + PIVOT_YEAR}."
            )
        return Column(cells.name, "date", values), notes


def _counts_rows(numbers: Floats) -> bool:
    return (
        len(numbers) >= FEWEST_TO_JUDGE and numbers[0] == 1 and bool((np.diff(numbers) == 1).all())
    )


def _are_codes(cells: Cells, numbers: Floats) -> bool:
    """Whether reading these digits as numbers would lose some: leading zeros, or the last ones."""
    is_long = numbers.min() >= LARGEST_EXACT / 10 and numbers.max() >= LARGEST_EXACT
    if not cells.is_text:
        return bool(is_long and pa.types.is_integer(cells.values.type))
    if is_long:
        return bool(flags(pc.match_substring_regex(sample_of(cells.text), r"^\s*\d+\s*$")).all())
    low = cells.text.filter(
        pc.and_(pc.less(cells.text, "1"), pc.greater(pc.binary_length(cells.text), 1))
    )
    padded = pc.sum(pc.match_substring_regex(low, r"^\s*0\d+\s*$"), min_count=0).as_py()
    if padded == 0:
        return False
    # One "05" among amounts of all lengths is a slip, not a code.
    widths = pc.unique(pc.binary_length(as_strings(cells.text))).drop_null()
    return bool(len(widths) == 1 or padded > len(numbers) / 50)
