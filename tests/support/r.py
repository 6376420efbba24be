"""R as an oracle."""

import json
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.support.needs import require


@cache
def _installed(package):
    probe = f"quit(status = !nzchar(system.file(package = '{package}')))"
    return bool(shutil.which("Rscript")) and subprocess.call(["Rscript", "-e", probe]) == 0


def run_r(script, packages=(), **inputs):
    """The value of the script's last expression, through JSON. It reads `input$name`."""
    for package in ("jsonlite", *packages):
        require(_installed(package), f"R with the package {package}")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.json").write_text(json.dumps(inputs, default=str))
        Path(folder, "run.R").write_text(
            "".join(f"suppressMessages(library({package}))\n" for package in packages)
            + 'input <- jsonlite::fromJSON("in.json")\n'
            + f"result <- local({{\n{script}\n}})\n"
            + 'jsonlite::write_json(result, "out.json", digits = I(17), auto_unbox = TRUE,'
            + ' na = "null", null = "null")\n'
        )
        done = subprocess.run(["Rscript", "run.R"], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(Path(folder, "out.json").read_text())
