import math
import random

import numpy as np
import pyarrow as pa
import pytest

from cartera.core.errors import InvalidInput
from cartera.core.tables.numbers import parse_numbers
from cartera.core.values import NumberStyle, parse_number
from tests.core.tables.writers import parquet, values_of, xlsx

PIECES = [*"0123456789" * 3, *".,.,-+eE '()−\u00a0\t_x", "000", "NA", "nan", "inf", "e999", "١"]


@pytest.mark.parametrize("unit", ["", "%", "$", "EUR", "S/."])
@pytest.mark.parametrize("decimal", ".,")
def test_a_column_means_what_each_of_its_cells_does(decimal, unit):
    rng, style = random.Random(decimal + unit), NumberStyle(decimal, unit)
    cells = ["".join(rng.choices([*PIECES, unit, unit], k=rng.randint(0, 7))) for _ in range(3000)]
    # A cell alone takes the quickest way that its own marks allow.
    for column in (cells, *([cell] for cell in cells[:400])):
        text = pa.chunked_array([pa.array(["header", *column, None])[1:]])
        expected = [*(parse_number(cell, style) for cell in column), math.nan]
        numbers = parse_numbers(text, style)
        np.testing.assert_array_equal(numbers.values, np.array(expected, dtype=float))
        assert numbers.wrong.tolist() == [at for at, each in enumerate(expected) if each is None]


@pytest.mark.parametrize("decimal", ".,")
def test_every_number_is_the_nearest_float(read, decimal):
    rng = random.Random(1)
    cells = [
        f"{rng.getrandbits(60)}.{rng.getrandbits(40)}e{rng.randint(-330, 280)}" for _ in range(2000)
    ]
    cells += ["9007199254740993", "2.2250738585072011e-308", "0.1", "1.7976931348623157e308"]
    table = read("x;y\n" + "".join(f"{cell.replace('.', decimal)};1\n" for cell in cells))
    assert values_of(table)["x"] == [float(cell) for cell in cells]


def test_excel_in_a_spanish_locale(read):
    table = read("ingreso;año\r\n1.234,50;2019\r\n980;2020\r\n".encode("cp1252"))
    assert values_of(table) == {"ingreso": [1234.5, 980], "año": [2019, 2020]}
    assert [column.style.decimal for column in table.columns] == [",", ","]


@pytest.mark.parametrize(("other", "expected"), [("0.5", 33.455), ("0,5", 33455)])
def test_the_convention_belongs_to_the_file(read, other, expected):
    assert values_of(read(f"a;b\n33.455;{other}\n12.001;2\n"))["a"][0] == expected


def test_one_cell_far_down_settles_the_convention(read):
    rows = ["1.234;1"] * 5000
    rows[3333] = "1.234,5;1"
    assert values_of(read("a;b\n" + "\n".join(rows)))["a"][0] == 1234


def test_one_slip_does_not_overrule_the_file(read):
    rows = [f"4.{800 + at};0.5" for at in range(100)] + ["4,85;0.5"]
    with pytest.raises(InvalidInput, match='"4,85" in line 102'):
        read("rate;b\n" + "\n".join(rows))


@pytest.mark.parametrize(
    "text", ['a,b\n"1,234",1\n"2,500",2', "a;b\n1,234;1\n2,500;2", "a;b\n1.234;1\n2.500;2"]
)
def test_a_mark_that_nothing_settles_is_asked_about(read, text):
    with pytest.raises(InvalidInput, match=r'in "a".*"decimal"'):
        read(text)
    assert {values_of(read(text, decimal=mark))["a"][0] for mark in ".,"} == {1.234, 1234}


def test_between_commas_a_point_is_decimal(read):
    table = read("a,b\n1.234,1\n2.500,2\n")
    assert values_of(table)["a"] == [1.234, 2.5]
    assert '"decimal"' in table.notes[0]


def test_each_column_may_show_its_own_mark_but_then_settles_no_other(read):
    assert values_of(read("a;b\n0.5;0,25\n1.5;1,75\n")) == {"a": [0.5, 1.5], "b": [0.25, 1.75]}
    with pytest.raises(InvalidInput, match='in "c"'):
        read("a;b;c\n0.5;0,25;1.234\n1.5;2;1.234\n")


def test_spellings_of_a_blank(read):
    blanks = ["NA", "N/A", "?", ".", "null", "#N/A", "None", " "]
    words = ["None", "car", "none", "house", "none", "car", "NA", "car", "car"]
    rows = [f"{number},{word}" for number, word in zip(["5", *blanks], words, strict=True)]
    table = values_of(read("amount,collateral\n" + "\n".join(rows)))
    assert table["amount"] == [5, *[None] * 8]
    assert table["collateral"] == [
        "none",
        "car",
        "none",
        "house",
        "none",
        "car",
        None,
        "car",
        "car",
    ]


@pytest.mark.parametrize("row", [0, 450, 899])
@pytest.mark.parametrize("stray", ["12O0", "inf", "€5", "1,5"])
def test_a_stray_word_among_amounts_is_named(read, stray, row):
    cells = [f"${1000 + 7 * at}.5" if stray == "€5" else f"{1000 + 7 * at}.5" for at in range(900)]
    cells[row] = stray
    text = "amount;y\n" + "".join(f"{cell};{at % 2}\n" for at, cell in enumerate(cells))
    with pytest.raises(InvalidInput, match=f'"amount".*"{stray}" in line {row + 2}\\.'):
        read(text)
    assert read(text, blanks=[stray]).column("amount").missing == 1
    assert read(text, types={"Amount": "category"}).column("amount").distinct == 900


def test_a_common_word_among_whole_amounts_is_named(read):
    cells = ["unknown" if at % 10 else str(1000 + at) for at in range(1000)]
    with pytest.raises(InvalidInput, match='"unknown" in line 3'):
        read("income,y\n" + "".join(f"{cell},1\n" for cell in cells))


def test_a_few_counts_and_a_word_are_a_category(read):
    table = read("children,y\n" + "0,a\n1,b\n2,a\n3+,b\n" * 10)
    assert table.column("children").coded()[0] == ("0", "1", "2", "3+")
    assert '"3+" in line 5' in table.notes[0]


def test_a_percentage_without_its_sign_is_pointed_out(read):
    table = read("rate,y\n9.17%,1\n0.12,0\n")
    assert values_of(table)["rate"] == [9.17, 0.12]
    assert any('"0.12" in line 3' in note for note in table.notes)


def test_a_stored_number_is_not_read_again_as_text(read):
    rows = [["amount", "y"], [1.234, 1], ["1.234,50", 0], ["n/a", 1]]
    assert values_of(read(xlsx(loans=rows)))["amount"] == [1.234, 1234.5, None]


def test_a_stored_infinity_is_named(read):
    content = parquet({"ratio": [1.5, math.nan, math.inf]})
    with pytest.raises(InvalidInput, match='"inf" in row 3'):
        read(content)
    assert values_of(read(content, blanks=["Inf"]))["ratio"] == [1.5, None, None]
