import gzip
import io
import struct
import subprocess
import sys
import zipfile

import pyarrow as pa
import pytest
import xlsxwriter

from cartera.core.errors import InvalidInput, TooLarge
from cartera.core.tables import limits
from cartera.core.tables.reader import read_table
from tests.core.tables.writers import parquet, xlsx, zipped

MEBIBYTE = 1 << 20

#: Reads a file with 600 MiB to spare, far less than any of these unpacks to.
CAPPED = """
import re, resource, sys
from pathlib import Path
from cartera.core.errors import CarteraError
from cartera.core.tables.reader import read_table

used = int(re.search(r"VmData:\\s+(\\d+)", Path("/proc/self/status").read_text())[1]) << 10
resource.setrlimit(resource.RLIMIT_DATA, (used + (600 << 20),) * 2)
for name in sys.argv[1:]:
    try:
        read_table(Path(name))
    except CarteraError as error:
        print(type(error).__name__)
"""


def claiming(archive, size):
    """A zip archive whose last part claims this size."""
    at = archive.rindex(b"PK\1\2") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def far_corner():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", "income")
        sheet.write("XFD1048576", 1)
    return content.getvalue()


def repeating_sheet():
    sheet = """<office:document-content><table:table table:name="loans">
        <table:table-row table:number-rows-repeated="20000"><table:table-cell
            office:value-type="float" office:value="1" table:number-columns-repeated="4000"/>
        </table:table-row></table:table></office:document-content>"""
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(**{"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": sheet})


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_a_small_file_that_unpacks_past_the_limit_is_refused_in_little_memory(tmp_path):
    rows = b"0,0\n" * (MEBIBYTE // 4)
    one_string = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 100_000])
    files = {
        "gzip": gzip.compress(rows * 8) * (limits.MOST_BYTES // MEBIBYTE // 8 + 1),
        "zip": claiming(zipped(loans=rows), 3 << 30),
        "workbook": claiming(xlsx(loans=[["a"], [1]]), 3 << 30),
        "corner": far_corner(),
        "repeats": repeating_sheet(),
        "parquet": parquet({"a": one_string}),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *(tmp_path / name for name in files)],
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == ["TooLarge"] * len(files), done.stderr


def test_a_part_that_understates_its_size_is_not_unpacked(read):
    archive = claiming(zipped(loans=b"a,b\n" + b"1,2\n" * 100_000), 12)
    assert zipfile.ZipFile(io.BytesIO(archive)).infolist()[0].file_size == 12
    with pytest.raises(InvalidInput, match="damaged"):
        read(archive)


def test_too_many_bytes(tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(limits.MOST_BYTES + 1)
    with pytest.raises(TooLarge, match="2 GiB"):
        read_table(tmp_path / "sparse")


def test_too_many_rows(read):
    with pytest.raises(TooLarge, match="rows"):
        read(b"a\n" + b"1\n" * (limits.MOST_ROWS + 1))


def test_two_thousand_columns_are_read_and_too_many_are_not(read):
    def wide(count):
        return ",".join(f"x{at}" for at in range(count)) + "\n" + ",".join("1" * count)

    assert len(read(wide(2000)).columns) == 2000
    with pytest.raises(TooLarge, match="columns"):
        read(wide(limits.MOST_COLUMNS + 1))
