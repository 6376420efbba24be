import json
import re
import shutil
import subprocess
from itertools import takewhile

import httpx

from cartera.app.ports import free_port
from tests.client.commands import CARTERA, environment, run
from tests.support.needs import require


def test_the_demo_touches_nothing_of_the_users_and_leaves_nothing_behind(tmp_path):
    theirs = {
        "CARTERA_DATA_DIR": tmp_path / "data",
        "CARTERA_DATABASE_URL": f"sqlite:///{tmp_path}/theirs.db",
        "TMPDIR": tmp_path,
    }
    done = run(*CARTERA, "demo", "--exit", "--port", free_port(), **theirs)
    assert "Loaded 4,454 consumer loans" in done.stdout
    assert re.search(r"CP +nsplit +rel error +xerror +xstd", done.stdout)
    assert '"decision": "decline"' in done.stdout
    assert done.stderr == ""
    assert list(tmp_path.iterdir()) == []


def test_the_curl_line_and_the_sign_in_link_work(tmp_path):
    require(shutil.which("curl"), "curl")
    command, env = [*CARTERA, "demo", "--port", str(free_port())], environment(TMPDIR=tmp_path)
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = "".join(takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            shown = json.loads(re.search(r"^\{$.*?^\}$", said, re.MULTILINE | re.DOTALL)[0])
            curl = re.search(r"^curl .*", said, re.MULTILINE)[0]
            answer = json.loads(run("sh", "-c", curl, no_proxy="*").stdout)
            assert answer | {"decision_id": None} == shown | {"decision_id": None}

            link = re.search(r"Sign in.* (http\S+)", said)[1]
            with httpx.Client(trust_env=False, follow_redirects=True) as browser:
                assert browser.get(link).status_code == 200
        finally:
            demo.terminate()
    assert demo.returncode == 0
    assert list(tmp_path.iterdir()) == []
