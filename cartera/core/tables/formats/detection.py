"""Telling a file's format from its content."""

from collections.abc import Collection
from dataclasses import replace
from mmap import ACCESS_READ, mmap
from pathlib import Path

from cartera.core.errors import InvalidInput
from cartera.core.tables import limits
from cartera.core.tables.formats.archives import BLOCK, open_zip, unpack_gzip, unpack_member
from cartera.core.tables.formats.columnar import read_parquet
from cartera.core.tables.formats.delimited import read_delimited
from cartera.core.tables.formats.extents import require_sheets_within_limits
from cartera.core.tables.formats.records import is_json, read_json
from cartera.core.tables.formats.statistical import is_statistical, read_statistical
from cartera.core.tables.formats.text import Content, as_utf8
from cartera.core.tables.formats.workbooks import (
    is_workbook,
    read_workbook,
)
from cartera.core.tables.grid import Grid
from cartera.core.tables.options import ReadOptions

_GZIP, _ZIP, _OLD_EXCEL, _PARQUET = (
    b"\x1f\x8b",
    (b"PK\3\4", b"PK\5\6"),
    b"\xd0\xcf\x11\xe0",
    b"PAR1\x15",
)
_NOT_TABLES = {
    b"%pdf-": "a PDF",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<table": "a web page",
    b"<?xml": "XML",
}
#: How many bytes are enough to tell a format.
_START = 200
_MOST_LAYERS = 2


def read_grid(path: Path, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """A file's cells. `known` are folded column names by which its header can be recognised."""
    data, notes = _unpacked(_content(path), options.member)
    start = data[:_START]
    if start.startswith((*_ZIP, _OLD_EXCEL)):
        grid = read_workbook(bytes(data), options, known)
    elif start.startswith(_PARQUET):
        grid = read_parquet(bytes(data))
    elif is_statistical(start):
        grid = read_statistical(bytes(data), options.encoding)
    else:
        _refuse_documents(start)
        data, guessed = as_utf8(data, options.encoding)
        notes += guessed
        grid = read_json(bytes(data)) if is_json(data) else read_delimited(data, options, known)
    return replace(grid, notes=[*notes, *grid.notes])


def _content(path: Path) -> Content:
    limits.require_size(size := path.stat().st_size)
    with path.open("rb") as file:
        return mmap(file.fileno(), 0, access=ACCESS_READ) if size > BLOCK else file.read()


def _unpacked(data: Content, member: str | None) -> tuple[Content, list[str]]:
    notes: list[str] = []
    for _ in range(_MOST_LAYERS + 1):
        if data[:_START].startswith(_GZIP):
            data = unpack_gzip(bytes(data))
        elif not data[:_START].startswith(_ZIP):
            return data, notes
        elif is_workbook(archive := open_zip(bytes(data))):
            require_sheets_within_limits(archive)
            return data, notes
        else:
            data, notes = unpack_member(archive, member)
    raise InvalidInput("The file is an archive of archives. Send the table itself.", "file")


def _refuse_documents(start: bytes) -> None:
    for mark, what in _NOT_TABLES.items():
        if start.lstrip().lower().startswith(mark):
            raise InvalidInput(f"The file is {what}. Save its table as CSV or a workbook.", "file")
