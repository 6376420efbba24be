import pytest

from cartera.core.tables.options import ReadOptions
from cartera.core.tables.reader import read_table


@pytest.fixture
def upload(tmp_path):
    """Stores text or bytes under a name that says nothing of the format."""

    def store(content):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return store


@pytest.fixture
def read(upload):
    return lambda content, **options: read_table(upload(content), ReadOptions.parse(options))
