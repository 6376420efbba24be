"""The public credit data, found through CARTERA_TEST_DATA."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cartera.core.tables.reader import read_table
from tests.support.needs import require


@dataclass(frozen=True)
class Book:
    file: str
    target: str
    bad: str | int


BOOKS = {
    "german": Book("german/german.csv", "class", "bad"),
    "hmeq": Book("hmeq/hmeq.csv", "BAD", 1),
    "heloc": Book("heloc/heloc.csv", "RiskPerformance", "Bad"),
    "taiwan": Book("taiwan/taiwan.csv", "default.payment.next.month", 1),
    "gmsc": Book("gmsc/cs-training.csv.gz", "SeriousDlqin2yrs", 1),
}


def public_file(name):
    folder = os.environ.get("CARTERA_TEST_DATA")
    require(folder, "the public credit data (CARTERA_TEST_DATA)")
    return Path(folder) / name


@cache
def public_table(name):
    return read_table(public_file(name))
