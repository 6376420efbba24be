"""A backup or a restore that cannot be done says why, and leaves nothing behind."""

import json
import random
import resource
import subprocess
from zipfile import ZipFile

import pytest
import sqlalchemy as sa

from cartera.app.backend import Backend
from cartera.app.backup.restoring import restore
from cartera.app.backup.saving import back_up
from cartera.app.settings import Settings
from cartera.core.errors import CarteraError, Conflict, InvalidInput, NotFound
from tests.client.commands import CARTERA, environment, run
from tests.releases.instances import THIS_RELEASE


@pytest.fixture
def backend(new_database, tmp_path):
    backend = Backend.of(Settings(data_dir=tmp_path / "data", database_url=new_database()))
    yield backend
    backend.engine.dispose()


def files_of(backend):
    return {f: f.read_bytes() for f in backend.settings.folder("files").rglob("*") if f.is_file()}


def is_empty(backend):
    return not sa.inspect(backend.engine).get_table_names() and not files_of(backend)


def members():
    with ZipFile(THIS_RELEASE) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def with_manifest(**changes):
    return {"manifest.json": json.dumps(json.loads(members()["manifest.json"]) | changes)}


def with_cell(table, column, value):
    """The first row of a table, with one value changed."""
    name = f"tables/{table}.jsonl"
    lines = [json.loads(line) for line in members()[name].splitlines()]
    lines[1][lines[0].index(column)] = value
    return {name: "\n".join(map(json.dumps, lines))}


def faults(outside):
    """Members to replace, or with None to remove, and the words of the refusal."""
    last_file = [name for name in members() if name.startswith("files/")][-1]
    log = members()["tables/decisions.jsonl"].splitlines(keepends=True)
    return [
        ({"files/../../escaped": "x"}, "holds the path"),
        ({f"files/{outside}": "x"}, "holds the path"),
        ({str(outside): "x"}, "holds the path"),
        ({"files/..\\..\\escaped": "x"}, "holds the path"),
        (with_cell("artefacts", "arrays_file", "../../escaped"), "it lacks"),
        ({last_file: None}, "it lacks"),
        ({"tables/overrides.jsonl": None}, "it lacks"),
        ({"manifest.json": None}, "it lacks"),
        ({"manifest.json": "[]"}, "manifest"),
        (with_manifest(revision="head"), "manifest"),
        (with_manifest(revision="0000"), "no release"),
        (with_manifest(revision="9999"), "later release"),
        (with_manifest(format=2), "later release"),
        (with_manifest(rows={}), "tables of its schema"),
        ({"tables/keys.jsonl": '["id) --"]'}, "columns of its schema"),
        ({"tables/decisions.jsonl": b"".join(log[:-1])}, "should have"),
        ({"tables/decisions.jsonl": b"".join([*log, log[-1]])}, "refuses a row"),
        ({"tables/decisions.jsonl": b"".join([*log, b"[1]"])}, "cannot be read"),
        (with_cell("decisions", "pd", "secret"), "cannot be read"),
        (with_cell("decisions", "grade", None), "refuses a row"),
        (with_cell("names", "live_id", "mdl_secret"), "refers to one|refuses a row"),
        (with_cell("jobs", "result", "{}"), "batches cannot be read"),
    ]


def test_an_altered_archive_is_refused(backend, tmp_path):
    file, outside = tmp_path / "altered.zip", tmp_path / "escaped"
    for changes, words in faults(outside):
        with ZipFile(file, "w") as archive:
            for name, content in (members() | changes).items():
                if content is not None:
                    archive.writestr(name, content)
        with pytest.raises(CarteraError, match=words) as refusal:
            restore(backend, file)
        assert "secret" not in refusal.value.message
        assert is_empty(backend)
        assert not outside.exists()
    restore(backend, THIS_RELEASE)


def test_a_damaged_archive_is_refused(backend, tmp_path):
    whole, file, rng = THIS_RELEASE.read_bytes(), tmp_path / "damaged.zip", random.Random(0)
    damaged = [b"", whole[: len(whole) // 2], whole[:-1]]
    with ZipFile(THIS_RELEASE) as archive:
        large = [member for member in archive.infolist() if member.compress_size > 1000]
    for member in large:
        at = member.header_offset + rng.randrange(200, member.compress_size)
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
    for content in damaged:
        file.write_bytes(content)
        with pytest.raises(InvalidInput, match="damaged"):
            restore(backend, file)
        assert is_empty(backend)


def test_a_target_that_is_not_empty_is_left_alone(backend, tmp_path):
    restore(backend, THIS_RELEASE)
    files = files_of(backend)
    with pytest.raises(Conflict, match="database is not empty"):
        restore(backend, THIS_RELEASE)
    other = {"CARTERA_DATABASE_URL": f"sqlite:///{tmp_path}/other.db"}
    done = run(
        *CARTERA, "restore", THIS_RELEASE, code=1, CARTERA_DATA_DIR=tmp_path / "data", **other
    )
    assert "storage is not empty" in done.stderr
    assert files_of(backend) == files


def test_a_backup_that_fails_leaves_no_file(backend, tmp_path):
    folder = tmp_path / "backups"
    folder.mkdir()
    with pytest.raises(NotFound, match="no instance"):
        back_up(backend, folder / "first.zip")
    restore(backend, THIS_RELEASE)
    (folder / "earlier.zip").write_text("earlier")
    with pytest.raises(Conflict, match="exists already"):
        back_up(backend, folder / "earlier.zip")
    next(iter(files_of(backend))).unlink()
    with pytest.raises(NotFound, match="which the storage lacks"):
        back_up(backend, folder / "second.zip")
    assert [file.read_text() for file in folder.iterdir()] == ["earlier"]


def test_a_backup_that_runs_out_of_room_leaves_no_file(postgres, tmp_path):
    settings = {
        "CARTERA_DATA_DIR": tmp_path / "data",
        "CARTERA_DATABASE_URL": postgres.new_database(),
    }
    run(*CARTERA, "restore", THIS_RELEASE, **settings)
    done = subprocess.run(
        [*CARTERA, "backup", tmp_path / "large.zip"],
        env=environment(**settings, PYTHONDONTWRITEBYTECODE=1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "File too large" in done.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["data"]
