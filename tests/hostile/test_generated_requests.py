"""Schemathesis over the whole API: no request gets a 5xx."""

import json
import os
import subprocess
import sys

from tests.api.applicants import SAFE
from tests.support.books import loan_book
from tests.support.server import ADMIN_KEY

#: A longer hunt: CARTERA_FUZZ_SCALE=20 CARTERA_FUZZ_SEED=7 make test ARGS=tests/hostile
SCALE, SEED = (int(os.environ.get(f"CARTERA_FUZZ_{name}", "1")) for name in ("SCALE", "SEED"))


def real_ids(api):
    """So that requests get past their 404 to the code behind it."""
    loans = api.upload(loan_book(1000))
    model = api.fit(loans, name="loans", promote=True, protected=["age"])
    batch = api.send_file("/batches", loan_book(5))
    return {
        "dataset_id": loans["id"],
        "model_id": model["id"],
        "batch_id": batch["id"],
        "decision_id": api.score(model, SAFE)["decision_id"],
        "path.name": "loans",
        "query.wait": 0,
        "body.dataset_id": loans["id"],
        "body.model": "loans",
        "body.target": "status",
        "body.bad": "bad",
    }


def test_no_generated_request_is_a_server_error(own_server, tmp_path):
    pairs = (f'"{name}" = {json.dumps(value)}' for name, value in real_ids(own_server.api).items())
    (tmp_path / "schemathesis.toml").write_text(f"parameters = {{ {', '.join(pairs)} }}\n")
    options = {
        "header": f"Authorization: Bearer {ADMIN_KEY}",
        "checks": "not_a_server_error",
        "phases": "examples,fuzzing",
        "max-examples": 8 * SCALE,
        "seed": SEED,
        "request-timeout": 120,
        "generation-database": "none",
        "suppress-health-check": "all",
    }
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{own_server.url}/openapi.json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    done = subprocess.run([*command, "--no-shrink"], cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout[-1500:])
    assert done.returncode == 0, done.stdout + done.stderr
    assert "generated" in done.stdout
    assert "Traceback" not in own_server.log.read_text()
