"""Every `sh` and `python` block of a page runs, in order, in one shell and an empty folder."""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from cartera.app.ports import free_port
from tests.client.commands import environment
from tests.support.needs import require

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(sh|bash|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def script_of(page, port):
    blocks = BLOCK.findall(re.sub(r"(127\.0\.0\.1|localhost):8000", f"127.0.0.1:{port}", page))
    assert blocks
    steps = (
        f"python - <<'END'\n{code}END\n" if kind == "python" else code for kind, code in blocks
    )
    return "".join([Path(__file__).with_name("session.sh").read_text(), *steps])


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_page_works_as_it_is_written(page, tmp_path):
    require(all(map(shutil.which, ("bash", "curl", "make"))), "bash, curl and make")
    folder, port = tmp_path / "checkout", free_port()
    folder.mkdir()
    for name in ("cartera", "examples"):
        (folder / name).symlink_to(ROOT / name)
    (folder / ".venv").symlink_to(sys.prefix)
    env = environment(
        PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        CARTERA_DATA_DIR=tmp_path / "data",
        ROOT=ROOT,
        PORT=port,
        LOG=tmp_path / "server.log",
    )
    transcript = tmp_path / "transcript"
    with transcript.open("w") as out:
        command = ["bash", "-c", script_of((ROOT / page).read_text(), port)]
        shell = subprocess.Popen(
            command, cwd=folder, env=env, stdout=out, stderr=out, start_new_session=True
        )
    try:
        assert shell.wait(900) == 0, transcript.read_text()[-3000:]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(shell.pid, signal.SIGTERM)
