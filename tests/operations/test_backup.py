"""Backups of an instance that is in use, and moves between the databases."""

import math
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import sqlalchemy as sa

import cartera
from cartera.app.backup import rows
from cartera.app.backup.saving import snapshot
from cartera.app.db import Serial, UtcTime, connect
from cartera.app.migrate import latest_revision
from cartera.app.registry.tables import artefacts, models
from cartera.app.settings import Settings
from cartera.app.tables import metadata
from tests.client.commands import CARTERA, run
from tests.releases.instances import THIS_RELEASE, USUAL, command, every
from tests.support.books import loan_book
from tests.support.s3 import S3
from tests.support.server import Api, Server, csv_of, eventually


def instance(folder, database_url=None, jobs=False):
    folder.mkdir()
    return Server(folder, database_url, [] if jobs else ["--no-jobs"])


@contextmanager
def database_of(server):
    url = server.settings["CARTERA_DATABASE_URL"] or None
    engine = connect(Settings(data_dir=server.folder / "data", database_url=url))
    with engine.begin() as db:
        yield db
    engine.dispose()


def contents(server):
    """Every row and every file, but for the audit trail's entries about backups."""
    with database_of(server) as db:
        tables = {
            table.name: sorted(
                repr(row)
                for row in db.execute(table.select())
                if not getattr(row, "action", "").startswith("backup.")
            )
            for table in metadata.sorted_tables
        }
    folder = server.folder / "data" / "files"
    files = (file for file in folder.rglob("*") if file.is_file())
    return tables, {file.relative_to(folder): file.read_bytes() for file in files}


def moved(source, target):
    file = target.folder / "backup.zip"
    command("backup", file, source)
    command("restore", file, target)
    return target


def store_arrays_in_a_file(server):
    """As those of a model of more than a few megabytes are."""
    with database_of(server) as db:
        id = db.scalar(sa.select(models.c.id).filter_by(family="knn"))
        arrays = db.scalar(sa.select(artefacts.c.arrays).filter_by(model_id=id))
        db.execute(artefacts.update().filter_by(model_id=id).values(arrays=None, arrays_file="knn"))
    (server.folder / "data" / "files" / "knn").write_bytes(arrays)


def test_an_instance_moves_to_postgres_and_back_unchanged(postgres, tmp_path):
    first = instance(tmp_path / "first")
    command("restore", THIS_RELEASE, first)
    store_arrays_in_a_file(first)
    second = moved(first, instance(tmp_path / "second", postgres.new_database(), jobs=True))
    third = moved(second, instance(tmp_path / "third"))
    assert contents(first) == contents(second) == contents(third)
    assert stat.S_IMODE((second.folder / "backup.zip").stat().st_mode) == 0o600

    with second:
        api = second.api
        assert api.send_file("/batches", loan_book(5), model="knn")["errors"] == 0
        # Each of these takes a number from a sequence, as did the server's start.
        made = api.score("logit", USUAL)["decision_id"]
        api.ask("POST", f"/decisions/{made}/override", {"decision": "refer", "reason": "Check."})
        api.ask("POST", "/outcomes", {"outcomes": [{"reference": "logit-0", "bad": False}]})
        assert len(every(api, "/audit", action="backup.restore")) == 2


def test_files_move_to_s3_and_back_unchanged(tmp_path):
    local, remote = instance(tmp_path / "local"), instance(tmp_path / "remote")
    command("restore", THIS_RELEASE, local)
    with S3(remote.folder) as s3:
        remote.settings |= s3.settings
        back = moved(moved(local, remote), instance(tmp_path / "back"))
        assert s3.stored() == set(map(str, contents(local)[1]))
    assert contents(back) == contents(local)


def test_a_snapshot_neither_sees_nor_holds_up_a_later_write(new_database, tmp_path):
    server, count = instance(tmp_path / "any", new_database()), sa.text("SELECT count(*) FROM t")
    with database_of(server) as db:
        db.exec_driver_sql("CREATE TABLE t (n integer)")
    with snapshot(db.engine) as moment:
        before = moment.scalar(count)
        with database_of(server) as writer:
            writer.exec_driver_sql("INSERT INTO t VALUES (1)")
        assert before == moment.scalar(count) == 0
    db.engine.dispose()


def test_a_backup_under_load_is_one_moment(new_database, tmp_path):
    source, ended, overridden = instance(tmp_path / "source", new_database()), threading.Event(), []

    def decide_and_override():
        while not ended.is_set():
            id = source.api.score("logit", USUAL, reference="busy")["decision_id"]
            source.api.ask(
                "POST", f"/decisions/{id}/override", {"decision": "refer", "reason": "R"}
            )
            overridden.append(id)

    def upload_and_delete():
        while not ended.wait(0.2):
            source.api.delete(f"/datasets/{source.api.upload(loan_book(50))['id']}")

    command("restore", THIS_RELEASE, source)
    with source, ThreadPoolExecutor() as pool:
        work = [pool.submit(each) for each in (decide_and_override, upload_and_delete)]
        try:
            before = eventually(lambda: set(overridden))
            command("backup", tmp_path / "busy.zip", source)
        finally:
            ended.set()
        for each in work:
            each.result()
    target = instance(tmp_path / "target")
    command("restore", tmp_path / "busy.zip", target)
    with database_of(target) as db:
        logged = set(db.scalars(sa.text("SELECT 'dec_' || id FROM decisions")))
        overrides = set(db.scalars(sa.text("SELECT 'dec_' || decision_id FROM overrides")))
        audited = db.scalars(sa.text("SELECT subject FROM audit WHERE action LIKE '%override'"))
        assert before < overrides == set(audited) <= logged


def test_what_was_unfinished_or_signed_in_is_left_behind(tmp_path):
    source = instance(tmp_path / "source")
    del source.settings["CARTERA_ADMIN_KEY"]
    command("restore", THIS_RELEASE, source)
    with source:
        secret = (source.folder / "data" / "admin.key").read_text().strip()
        with Api(source.url, secret) as api:
            api.ask("POST", "/sign-in-links", status=201)
            file = {"file": ("loans.csv", csv_of(loan_book(5)))}
            batch = api.post("/batches?wait=0", files=file, data={"model": "logit"}).json()
            half_logged = api.score("logit", USUAL)["decision_id"]
        with database_of(source) as db:
            # As a worker leaves a batch between two of its commits.
            update = sa.text("UPDATE decisions SET batch_id = :batch WHERE 'dec_' || id = :id")
            db.execute(update, {"batch": batch["id"], "id": half_logged})
        target = moved(source, instance(tmp_path / "target"))
    tables, files = contents(target)
    assert contents(source)[0]["sessions"]
    assert tables["sessions"] == tables["erasure_turn"] == []
    assert batch["id"] not in repr([tables["decisions"], list(files)])
    with ZipFile(target.folder / "backup.zip") as archive:
        assert not any(secret.encode() in archive.read(name) for name in archive.namelist())
    with target:
        restored = target.api.read(f"/batches/{batch['id']}")
    assert (batch["status"], restored["status"]) == ("queued", "failed")
    assert "unfinished when the backup" in str(restored)


def test_a_backup_of_an_older_schema_is_migrated(new_database, tmp_path):
    """A copy of the package, with one more migration, stands for the next release."""
    release = tmp_path / "release"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(cartera.__file__).parent, release / "cartera", ignore=skipped)
    later = f"{int(latest_revision()) + 1:04}"
    (release / "cartera" / "migrations" / "versions" / f"{later}_later.py").write_text(
        f"from alembic import op\nrevision, down_revision = {later!r}, {latest_revision()!r}\n"
        "def upgrade():\n"
        "    op.execute('ALTER TABLE overrides RENAME COLUMN reason TO why')\n"
        "    op.execute('UPDATE overrides SET why = upper(why)')\n"
    )
    target = instance(tmp_path / "target", new_database())
    next_release = {"PYTHONPATH": release, "PYTHONSAFEPATH": 1}
    run(*CARTERA, "restore", THIS_RELEASE, **target.settings, **next_release)
    with database_of(target) as db:
        assert db.scalar(sa.text("SELECT why FROM overrides")) == "THE PAYSLIP IS NOT GENUINE."
    assert "another release" in command("backup", tmp_path / "no.zip", target, code=1).stderr


def test_values_keep_every_bit(new_database, tmp_path):
    types = (sa.Double, sa.LargeBinary, UtcTime, sa.JSON(none_as_null=True), sa.Text, sa.Boolean)
    columns = [sa.Column(f"c{at}", each) for at, each in enumerate(types)]
    table = sa.Table("kinds", sa.MetaData(), sa.Column("id", Serial, primary_key=True), *columns)
    floats = np.frombuffer(np.random.default_rng(0).bytes(8000)).tolist()
    moment = datetime(2026, 10, 25, 1, 30, 0, 1, UTC)
    values = [
        (1, None, None, None, None, None, None),
        (2, 5e-324, b"", moment, sa.JSON.NULL, "", False),
        (
            3,
            -math.inf,
            bytes(range(256)),
            moment,
            {"z": 0.1, "a": ["\0"]},
            "\\N\t\r\n\u2028🏦",
            True,
        ),
        *((2**62 + n, x, None, None, [x], None, None) for n, x in enumerate(floats) if x == x),
    ]
    with database_of(instance(tmp_path / "any", new_database())) as db:
        table.create(db)
        db.execute(table.insert(), [dict(zip(table.c.keys(), row, strict=True)) for row in values])
        query = sa.select(table, table.c.c3.is_(None)).order_by(table.c.id)
        before, file = db.execute(query).all(), BytesIO()
        rows.dump(db, table, sa.true(), file)
        db.execute(table.delete())
        file.seek(0)
        assert rows.load(db, sa.Table("kinds", sa.MetaData(), autoload_with=db), file) == len(
            values
        )
        assert db.execute(query).all() == before
