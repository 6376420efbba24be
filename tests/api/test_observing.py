import json

from prometheus_client.parser import text_string_to_metric_families

from tests.api.applicants import RISKY, SAFE
from tests.support.books import loan_book
from tests.support.server import ADMIN_KEY, Api, Server, eventually


def total(text, name, /, **labels):
    samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
    return sum(s.value for s in samples if s.name == name and s.labels.items() >= labels.items())


def test_metrics_add_up_over_several_processes(new_database, tmp_path):
    with Server(tmp_path, new_database(), ["--workers", "2"]) as server:
        model = server.api.fit(server.api.upload(loan_book()), family="logit", promote=True)
        processes, sent = set(), 0
        while len(processes) < 2:
            assert sent < 5000, "one process took every connection"
            with Api(server.url) as api:
                answer = api.post("/score", json={"applicant": RISKY})
            processes.add(answer.headers["x-request-id"].partition("-")[0])
            sent += 1
        server.api.score_all(model, [SAFE] * 3)
        text = server.api.read("/metrics")
    assert total(text, "cartera_decisions_total", decision="decline") == sent
    assert total(text, "cartera_decisions_total", decision="approve") == 3
    assert total(text, "cartera_request_seconds_count", route="/score", status="200") == sent
    assert total(text, "cartera_live_version", name=model["name"]) == 1


def test_logs_are_json_with_the_requests_id_and_without_its_data(server, api, logit):
    marker = "marker-7431"
    refused = api.post("/score", json={"model": logit["id"], "applicant": {"income": marker}})
    api.score(logit, SAFE | {"home": marker}, reference=marker)
    api.read("/decisions", reference=marker)
    api.read(f"/models/{marker}", status=404)
    Api(server.url, marker).read("/models", status=401)
    eventually(lambda: '"status":401' in server.log.read_text().splitlines()[-1])
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    (line,) = (each for each in lines if each.get("request_id") == refused.headers["x-request-id"])
    assert (line["message"], line["status"], line["key_id"]) == ("POST /score", 422, "admin")
    assert any(each["message"] == "GET /models/{model_id}" for each in lines)
    for text in (server.log.read_text(), api.read("/metrics")):
        assert marker not in text
        assert ADMIN_KEY not in text
