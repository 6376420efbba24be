"""Random tables, written in every format and locale, come back with the same values."""

import random
from datetime import date, timedelta

import pytest

from cartera.core.errors import InvalidInput
from tests.core.tables.writers import FORMATS, LOCALES, as_text, values_of

REGIONS = ["Logroño", "San José, CR", 'the "old" town', "a;b", "x|y", "none", "=1+1", "O'Higgins"]
TYPES = {
    "income": "number",
    "ratio": "number",
    "late": "number",
    "region": "category",
    "postcode": "category",
    "opened": "date",
}


def random_book(seed):
    rng = random.Random(seed)
    draws = {
        "income": lambda: round(rng.uniform(-1, 1) * 10 ** rng.randint(1, 8), 2),
        "ratio": lambda: float(f"{rng.random() * 10 ** rng.randint(-7, 2):.15g}"),
        "late": lambda: rng.randint(-2, 8),
        "region": lambda: rng.choice(REGIONS),
        "postcode": lambda: rng.choice(["01234", "00501", "28001"]),
        "opened": lambda: date(1990, 1, 1) + timedelta(rng.randrange(12000)),
    }
    rows, names = rng.randint(25, 60), rng.sample(list(draws), len(draws))
    return {
        name: [None if rng.random() < 0.1 else draws[name]() for _ in range(rows)] for name in names
    }


def assert_same(table, book):
    assert {column.name: column.type for column in table.columns} == TYPES
    assert table.names == list(book)
    assert values_of(table) == book


@pytest.mark.parametrize("delimiter", ",;\t| ")
@pytest.mark.parametrize("locale", LOCALES)
def test_text_in_any_locale(read, locale, delimiter):
    for ending in ("\n", "\r\n", "\r"):
        book = random_book(locale + delimiter + ending)
        content = as_text(book, LOCALES[locale], delimiter, ending)
        if delimiter == " " and LOCALES[locale].blank == "":
            content = as_text(book, LOCALES["r"], delimiter, ending)
        assert_same(read(content), book)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("format", FORMATS)
def test_any_format(read, format, seed):
    book = random_book(seed)
    assert_same(read(FORMATS[format](book)), book)


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_that_is_cut_off_is_refused(read, tmp_path, format):
    content = FORMATS[format](random_book(0))
    with pytest.raises(InvalidInput) as refusal:
        read(content[: len(content) * 3 // 5 + 1])
    assert str(tmp_path) not in refusal.value.message
