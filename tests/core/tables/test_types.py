import random
from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

from cartera.core.errors import InvalidInput
from cartera.core.tables.reader import table_from_arrow
from cartera.core.values import Labels
from tests.core.tables.writers import values_of


def column_of(name, cells):
    return table_from_arrow(pa.table({"y": [0] * len(cells), name: cells})).column(name)


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("customer_id", lambda at: str(at * 7 + 100), "id"),
        ("Cédula", lambda at: str(at * 7 + 100), "id"),
        ("card", lambda at: str(9_500_000_000_000_000 + at), "id"),
        ("contract", lambda at: f"LN-{at}", "id"),
        ("income", lambda at: str(20_000_000 + at), "number"),
        ("paid", lambda at: str(at), "number"),
        ("branch_id", lambda at: str(at % 7), "number"),
        ("branch", lambda at: f"Branch {at % 500}", "category"),
        ("remark", lambda at: f"called about invoice {at}", "text"),
        ("term", lambda at: f" {36 + 24 * (at % 2)} months", "category"),
        ("band", lambda at: f"{at % 3 * 10}-{at % 3 * 10 + 9}", "category"),
        ("guarantee", lambda at: "none" if at % 2 else "", "category"),
    ],
)
def test_the_type_of_a_column(name, cell, expected):
    assert column_of(name, [cell(at) for at in range(1000)]).type == expected


def test_leading_zeros_are_kept_and_the_number_finds_the_level(read):
    labels, _ = read("postcode,y\n01234,a\n28001,b\n01234,a\n").column("postcode").coded()
    assert labels == ("01234", "28001")
    assert [Labels(labels).find(value) for value in ("01234", 1234, 1234.0)] == [0, 0, 0]


def test_a_declared_type_overrules_the_guess(read):
    types = {"zip": "number", "id": "number", "sex": "category", "y": "text"}
    table = read("id,zip,sex,y\n1,01234,1,a\n2,00501,2,b\n", types=types)
    assert values_of(table) == {
        "id": [1, 2],
        "zip": [1234, 501],
        "sex": ["1", "2"],
        "y": ["a", "b"],
    }
    with pytest.raises(InvalidInput, match='Did you mean "income"'):
        read("income,y\n1,2\n", types={"incme": "number"})
    with pytest.raises(InvalidInput, match='"a" in line 2'):
        read("x,y\n1,a\n", types={"y": "number"})


def test_spellings_of_one_label_are_merged(read):
    text = "home,aval\nrent,Sí\nRENT ,no\nrent,true\nOwn  home,Sí\nown home,N\nown home,no\n"
    assert values_of(read(text)) == {
        "home": ["rent"] * 3 + ["own home"] * 3,
        "aval": ["Sí", "no", "Sí", "Sí", "no", "no"],
    }
    assert [column.distinct for column in read(text, merge_labels=False).columns] == [4, 4]


def test_single_letters_are_not_taken_for_yes_and_no():
    assert column_of("zone", ["N", "S", "F", "T"]).distinct == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *(
            (text, date(2020, 1, 25))
            for text in (
                *("2020-01-25", "25/1/2020", "01/25/20", "25.01.2020", "25-ene-2020", "25JAN2020"),
                *("Jan 25, 2020", "25 de enero de 2020", "20200125", "2020-01-25 00:00:00"),
            )
        ),
        *((text, date(2014, 11, 1)) for text in ("Nov-2014", "2014-11", "11/2014", "nov-14")),
        *(
            (text, datetime.fromisoformat("2020-01-25T15:04:05"))
            for text in (
                "2020-01-25T10:04:05-05:00",
                "25/01/2020 3:04:05 p. m.",
                "25JAN2020:15:04:05",
            )
        ),
    ],
)
def test_spellings_of_a_date(text, expected):
    assert column_of("fecha", [text, None, "NA"]).values.to_pylist() == [expected, None, None]


def test_an_order_that_nothing_settles_is_asked_about(read):
    text = "opened,y\n03/04/2020,1\n05/06/2020,0\n"
    with pytest.raises(InvalidInput, match=r'in "opened".*"date_order"'):
        read(text)
    assert values_of(read(text, date_order="dmy"))["opened"][0] == date(2020, 4, 3)
    assert values_of(read(text, date_order="mdy"))["opened"][0] == date(2020, 3, 4)


def test_another_column_settles_the_order(read):
    assert values_of(read("a,b\n03/04/2020,12/25/2020\n"))["a"] == [date(2020, 3, 4)]


def test_an_impossible_date_is_named(read):
    days = [f"{day}/02/2021,1" for day in range(1, 30)]
    with pytest.raises(InvalidInput, match='"29/02/2021" in line 30'):
        read("opened,y\n" + "\n".join(days))


def test_a_data_frame_is_typed_as_a_file_is():
    frame = pd.DataFrame(
        {
            "late": pd.array([1, None], dtype="Int8"),
            "owner": [True, False],
            "home": pd.Categorical(["rent", None]),
            "rate": ["9.17%", "10%"],
            "fee": [Decimal("0.10"), Decimal("1234.57")],
            "opened": pd.to_datetime(["2020-01-25", None]),
            "nothing": [None, None],
        }
    )
    assert values_of(table_from_arrow(pa.Table.from_pandas(frame))) == {
        "late": [1, None],
        "owner": ["true", "false"],
        "home": ["rent", None],
        "rate": [9.17, 10],
        "fee": [0.1, 1234.57],
        "opened": [date(2020, 1, 25), None],
        "nothing": [None, None],
    }


def test_distinct_values_are_counted_without_blanks():
    rng = random.Random(0)
    cells = [rng.choice([None, -0.0, 0.0, rng.randrange(50) / 4]) for _ in range(300)]
    assert column_of("x", cells).distinct == len(set(cells) - {None})
    assert column_of("x", [None, None]).distinct == 0
