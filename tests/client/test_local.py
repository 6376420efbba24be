"""The `cartera` command with no server named, and settings that cannot work."""

import json
import signal
import socket
import subprocess
from functools import partial

import psutil
import pytest

from cartera.app.ports import free_port
from cartera_client import Client
from tests.api.applicants import RISKY
from tests.client.commands import CARTERA, environment, run
from tests.support.server import Server, eventually

OUTCOME = ("--target", "status", "--bad", "bad")


def test_what_one_command_made_is_there_for_the_next_and_for_a_server(tmp_path, loans_file):
    here = {"CARTERA_DATA_DIR": tmp_path / "data"}
    fitted = run(*CARTERA, "fit", loans_file, *OUTCOME, "--json", **here)
    assert len(fitted.stderr.splitlines()) == 1
    assert run(*CARTERA, "promote", "default", **here).stdout == "default@1 is live.\n"
    key = (tmp_path / "data" / "admin.key").read_text()
    with (
        Server(tmp_path, options=["--no-jobs"], CARTERA_ADMIN_KEY="") as server,
        Client(server.url, key) as client,
    ):
        assert client.score(RISKY)["model"]["id"] == json.loads(fitted.stdout)["id"]


def test_a_key_of_some_other_server_does_not_open_the_data_folder(tmp_path):
    done = run(*CARTERA, "models", code=1, CARTERA_DATA_DIR=tmp_path, CARTERA_KEY="ck_other")
    assert "not known" in done.stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ending_the_command_cancels_the_fit_and_leaves_no_process(server, client, loans, ending):
    """On the folder of a running server, through which the job is watched."""
    slow = ("--family", "mlp", "-p", "hidden=[256,256]", "-p", "validation=0")
    command = [*CARTERA, "fit", loans["id"], *OUTCOME, *slow, "-p", "max_epochs=10000"]
    env = environment(CARTERA_DATA_DIR=server.settings["CARTERA_DATA_DIR"])
    # A shell's background job ignores Ctrl-C, and its children inherit that.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, preexec_fn=heed) as fitting:
        job = eventually(
            lambda: next((j for j in client.pages("/jobs", status="running") if j["progress"]), 0)
        )
        children = psutil.Process(fitting.pid).children(recursive=True)
        fitting.send_signal(ending)
        assert fitting.communicate(timeout=60)[1] == b""
    assert fitting.returncode == 130
    assert client.model(job["id"])["status"] == "cancelled"
    eventually(lambda: not any(map(is_running, children)))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("command", "name", "value", "code"),
    [
        ("serve", "CARTERA_DATABASE_URL", "mysql://me:secret@127.0.0.1/db", 1),
        ("serve", "CARTERA_DATABASE_URL", "postgresql://me:secret@127.0.0.1:port/db", 1),
        ("serve", "CARTERA_DATABASE_URL", "postgresql://me:secret@127.0.0.1:{port}/db", 3),
        ("worker", "CARTERA_DATABASE_URL", "sqlite:///{file}", 3),
        ("serve", "CARTERA_STORAGE_URL", "s3:/me:secret@bucket", 1),
        ("models", "CARTERA_DATA_DIR", "{file}", 1),
    ],
)
def test_a_setting_that_cannot_work_is_named_in_one_line(tmp_path, command, name, value, code):
    file = tmp_path / "notes.txt"
    file.write_text("Neither a folder nor a database. " * 9)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        value = value.format(file=file, port=closed.getsockname()[1])
        done = run(*CARTERA, command, code=code, **{"CARTERA_DATA_DIR": tmp_path, name: value})
    (line,) = done.stderr.splitlines()
    assert name in line
    assert "secret" not in line


def test_the_demo_says_when_its_port_is_taken():
    with socket.create_server(("127.0.0.1", free_port())) as taken:
        done = run(*CARTERA, "demo", "--port", taken.getsockname()[1], code=1)
    assert "in use" in done.stderr
