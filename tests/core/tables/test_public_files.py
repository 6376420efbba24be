import numpy as np
import pandas as pd
import pytest

from cartera.core.coding import code_rows, learn_feature
from cartera.core.tables.applicants import read_applicants
from tests.core.tables.writers import values_of
from tests.support.public import public_file, public_table

#: Each file's rows and columns, and how pandas must be told to read it.
FILES = {
    "bank/bank-additional-full.csv.gz": (41_188, 21, {"sep": ";"}),
    "bank/train.csv.gz": (32_950, 51, {}),
    "bank/test.csv.gz": (8_238, 50, {}),
    "german/german.csv": (1_000, 21, {}),
    "german/german.data": (1_000, 21, {"sep": " ", "header": None}),
    "hmeq/hmeq.csv": (5_960, 13, {}),
    "heloc/heloc.csv": (10_459, 24, {}),
    "taiwan/taiwan.csv": (30_000, 25, {}),
    "gmsc/cs-training.csv.gz": (150_000, 12, {}),
    "lendingclub/loans_a.csv": (1_000, 151, {"skiprows": 1, "nrows": 1_000}),
    "lendingclub/loans_b.csv": (1_000, 151, {}),
}


@pytest.mark.parametrize("name", FILES)
def test_a_public_file_needs_no_options_and_has_the_numbers_that_pandas_finds(name):
    rows, columns, how = FILES[name]
    table = public_table(name)
    frame = pd.read_csv(public_file(name), **how)
    assert (table.rows, len(table.columns)) == frame.shape == (rows, columns)
    for column, (_, theirs) in zip(table.columns, frame.items(), strict=True):
        if theirs.dtype.kind in "if" and column.name not in ("id", "ID", "index"):
            np.testing.assert_array_equal(column.numbers(), theirs.to_numpy(float), column.name)


def test_taiwans_workbook_holds_what_its_text_does():
    sheet, text = public_table("taiwan/taiwan.xls"), public_table("taiwan/taiwan.csv")
    assert sheet.names[:-1] == text.names[:-1]
    assert list(values_of(sheet).values()) == list(values_of(text).values())


def test_lending_clubs_columns_get_their_types():
    table = public_table("lendingclub/loans_a.csv")
    expected = {"id": "id", "int_rate": "number", "term": "category", "issue_d": "date"}
    expected |= {"emp_title": "text", "url": "id", "annual_inc": "number", "zip_code": "category"}
    assert {name: table.column(name).type for name in expected} == expected
    assert table.column("int_rate").numbers()[0] == 9.17


def test_a_training_file_means_the_same_as_a_file_of_applicants():
    table, rows = public_table("lendingclub/loans_a.csv"), np.arange(1000)
    usable = [column for column in table.columns if column.type in ("number", "category")]
    features = [feature for column in usable if (feature := learn_feature(column, rows))]
    expected = code_rows(features, [table.column(feature.name) for feature in features], rows)
    same = read_applicants(public_file("lendingclub/loans_a.csv"), features)
    np.testing.assert_array_equal(same.x, expected)
    other = read_applicants(public_file("lendingclub/loans_b.csv"), features)
    assert (len(other.x), other.faults, other.missing) == (1000, {}, ())
