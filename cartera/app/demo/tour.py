"""The demo does what an analyst would, over HTTP, against a server and data of its own."""

import json
import shlex
import signal
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from cartera.app.keys.admin_key import new_secret
from cartera.app.launch import free_port, launch
from cartera.app.scoring.schemas import APPLICANT

LOANS = Path(__file__).with_name("loans.csv")


def tour(port: int | None, keep_serving: bool) -> None:
    chosen, key = free_port(port or 8000), new_secret()
    if port and chosen != port:
        raise SystemExit(f"Port {port} is in use.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="cartera-demo-") as folder:
        server = launch(chosen, {"CARTERA_DATA_DIR": folder, "CARTERA_ADMIN_KEY": key})
        try:
            with suppress(KeyboardInterrupt):
                _show(f"http://127.0.0.1:{chosen}", key)
                if keep_serving:
                    _say("Serving until Ctrl-C. The demo's data is deleted then.")
                    server.wait()
        finally:
            server.terminate()
            server.wait()


def _show(url: str, key: str) -> None:
    with httpx.Client(
        base_url=url,
        headers={"Authorization": f"Bearer {key}"},
        timeout=310,
        trust_env=False,
        event_hooks={"response": [lambda response: response.raise_for_status()]},
    ) as api:
        dataset = api.post("/datasets", files={"file": (LOANS.name, LOANS.read_bytes())}).json()
        _say(f"Loaded {dataset['rows']:,} consumer loans: credit_data, from R's modeldata package.")
        _say("Growing a tree. The first fit after an install also compiles the engine.")
        fit = {"name": "demo", "dataset_id": dataset["id"], "target": "Status", "bad": "bad"}
        fit |= {"protected": ["Age", "Marital"], "promote": True}
        model = api.post("/models", params={"wait": 300}, json=fit).json()
        _say(api.get(f"/models/{model['id']}/cptable", params={"format": "text"}).text.rstrip())
        size, auc = model["summary"]["nsplit"], model["test"]["auc"]
        _say(f"The tree with {size} splits is live. Its AUC on held-out loans is {auc:.3f}.")
        request = {"applicant": APPLICANT}
        _say(f"An applicant:\n{json.dumps(APPLICANT)}")
        _say(f"The decision:\n{json.dumps(api.post('/score', json=request).json(), indent=2)}")
    _say(
        f"Score one yourself:\ncurl {url}/score -H 'Authorization: Bearer {key}'"
        f" -H 'Content-Type: application/json' -d {shlex.quote(json.dumps(request))}"
    )
    _say(f"The API's docs: {url}/docs")


def _say(text: str) -> None:
    print(f"\n{text}", flush=True)
