import re
import stat

import pytest

from tests.api.applicants import SAFE
from tests.support.server import ADMIN_KEY, Api, Server, eventually

OPEN = {"GET /health", "GET /ready"}
SCORER = {
    "POST /sign-in-links",
    "POST /outcomes",
    "POST /outcomes/file",
    "POST /score",
    "POST /score/batch",
    "GET /models/{model_id}/schema",
    "POST /batches",
    "GET /batches/{batch_id}",
    "GET /batches/{batch_id}/results",
    "POST /batches/{batch_id}/cancel",
    "GET /decisions",
    "GET /decisions/{decision_id}",
    "POST /decisions/{decision_id}/replay",
}
ADMIN = {
    "DELETE /decisions",
    "DELETE /decisions/{decision_id}",
    "PUT /retention",
    "POST /keys",
    "GET /keys",
    "DELETE /keys/{key_id}",
    "POST /models/{model_id}/promote",
    "PUT /policies/{name}",
}


def routes(api):
    paths = api.read("/openapi.json")["paths"]
    return {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}


def refused(client, among, status):
    def status_of(route):
        method, path = route.split()
        return client.request(method, re.sub(r"\{\w+\}", "none", path)).status_code

    return {route for route in among if status_of(route) == status}


def test_every_route_but_health_needs_a_valid_key(api):
    revoked = api.with_role("admin")
    api.ask("DELETE", f"/keys/{revoked.key_id}", status=204)
    every = routes(api)
    for client in (Api(api.base_url, None), Api(api.base_url, "wrong"), revoked):
        assert refused(client, every, 401) == every - OPEN


def test_each_role_reaches_its_own_routes_and_no_others(api):
    every = routes(api)
    assert refused(api.with_role("scorer"), every, 403) == every - OPEN - SCORER
    assert refused(api.with_role("analyst"), every, 403) == ADMIN
    assert refused(api.with_role("admin"), every, 403) == set()


def test_an_analyst_cannot_promote_through_a_fit(api, loans):
    assert "promote" in api.with_role("analyst").fit(loans, promote=True, status=403)["detail"]


def test_a_scorer_scores_live_versions_only(api, loans, logit):
    scorer, draft = api.with_role("scorer"), api.fit(loans, family="logit", name=logit["name"])
    assert scorer.score(logit["name"], SAFE)["model"]["id"] == logit["id"]
    scorer.score(draft, SAFE, status=403)
    trial = api.with_role("analyst").score(draft, SAFE)
    assert api.read(f"/decisions/{trial['decision_id']}")["trial"] is True


def test_a_key_is_shown_once_and_never_stored(server, api):
    made = api.ask("POST", "/keys", {"name": "branch", "role": "scorer"}, 201)
    assert made["key"] not in api.get("/keys").text + api.get("/audit").text
    for file in filter(lambda path: path.is_file(), server.folder.rglob("*")):
        assert made["key"].encode() not in file.read_bytes()
        assert ADMIN_KEY.encode() not in file.read_bytes()


def test_the_generated_admin_key_is_private_and_lasts(tmp_path):
    with Server(tmp_path, options=["--no-jobs"], CARTERA_ADMIN_KEY="") as server:
        file = tmp_path / "data" / "admin.key"
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        admin = Api(server.url, file.read_text().strip())
        server.stop()
        server.start()
        assert admin.read("/keys") == {"items": [], "next": None}
        server.api.read("/keys", status=401)


def test_a_key_past_its_rate_is_told_to_wait_and_others_are_not(tmp_path):
    with Server(tmp_path, options=["--no-jobs"], CARTERA_RATE_LIMIT="3") as server:
        eager, other = server.api.with_role("analyst"), server.api.with_role("analyst")
        refusal = eventually(lambda: (r := eager.get("/models")).status_code == 429 and r)
        assert refusal.headers["Retry-After"] == "1"
        other.read("/models")


def test_the_docs_load_nothing_from_another_host(api):
    anonymous = Api(api.base_url, None)
    page = anonymous.read("/docs")
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) >= 2
    assert all(asset.startswith("/") and anonymous.get(asset).is_success for asset in assets)


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize("path", ["/score", "/models"])
def test_an_oversized_body_is_refused(api, path, chunked):
    body = b" " * (5 << 20)
    response = api.post(path, content=iter([body]) if chunked else body)
    assert response.status_code == 413
    assert response.headers["content-type"] == "application/problem+json"


def test_the_audit_trail_says_who_did_what(api, loans):
    admin = api.with_role("admin")
    model = admin.fit(loans, family="logit", promote=True)
    admin.ask("PUT", f"/policies/{model['name']}", {"decline_above": 0.5})
    decision = admin.score(model, SAFE)["decision_id"]
    admin.ask("POST", f"/decisions/{decision}/override", {"decision": "decline", "reason": "Fraud"})
    key = admin.with_role("scorer").key_id
    trail = api.read("/audit", key_id=admin.key_id)["items"]
    assert [(entry["action"], entry["subject"]) for entry in reversed(trail)] == [
        ("model.fit", model["id"]),
        ("model.promote", model["id"]),
        ("policy.set", model["name"]),
        ("decision.override", decision),
        ("key.create", key),
    ]
    assert all(entry["at"].endswith("Z") for entry in trail)
