"""Every page, reached by following links, on a book whose every word tries to be markup."""

import hashlib
import re
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pytest

from cartera.app.web.pages import datasets, decisions, home, jobs, models
from cartera.core.catalog import NAMES, families
from tests.support.books import applicants_of, loan_book
from tests.support.server import Api, csv_of
from tests.web.pages import Markup, signed_in, walk

MARKUP = "\"'><script>&"
FORMULA = "=1+1"
ROUTES = [
    route for part in (home, datasets, models, jobs, decisions) for route in part.router.routes
]
FOR_SCORERS = {"/ui", "/ui/decisions", "/ui/decisions/{decision_id}", "/ui/models/{model_id}/try"}
FOR_ADMINS = {"/ui/keys"}


def marked_book():
    book = loan_book(600)
    book[f"home{MARKUP}"] = np.where(book.pop("home") == "rent", MARKUP, FORMULA)
    book[f"debt{MARKUP}"] = book.pop("debt")
    book["group"] = np.where(np.arange(600) % 2, f"a{MARKUP}", f"b{MARKUP}")
    book["status"] = np.where(book["status"] == "bad", f"bad{MARKUP}", "good")
    return book


@pytest.fixture(scope="module")
def made(server):
    api, book = server.api, marked_book()
    dataset = api.upload(book, name=MARKUP)
    problem = {"target": "status", "bad": f"bad{MARKUP}", "protected": ["group"], "name": MARKUP}
    versions = {name: api.fit(dataset, family=name, promote=True, **problem) for name in NAMES}
    live = api.ask("POST", f"/models/{versions['cart']['id']}/promote")
    contest = {"dataset_id": dataset["id"], "candidates": [{"name": MARKUP}, {"family": "logit"}]}
    api.ask("POST", "/comparisons", problem | contest, 201, wait=300)
    validation = api.ask(
        "POST", f"/models/{live['id']}/validations", {"resamples": 2}, 201, wait=300
    )
    rule = {"feature": f"home{MARKUP}", "op": "==", "value": MARKUP, "reason": MARKUP}
    api.ask("PUT", f"/policies/{urlencode({'': MARKUP})[1:]}", {"rules": [rule]})
    applicants = applicants_of(book)
    answers = api.score_all(live, applicants)
    outcomes = [
        {"decision_id": answer["decision_id"], "bad": status != "good"}
        for answer, status in zip(answers, book["status"].tolist(), strict=True)
    ]
    api.ask("POST", "/outcomes", {"outcomes": outcomes})
    keys = {role: api.with_role(role) for role in ("scorer", "analyst")}
    decision = keys["scorer"].score(live, applicants[0], reference=MARKUP)["decision_id"]
    api.ask("POST", f"/decisions/{decision}/override", {"decision": "refer", "reason": MARKUP})
    api.ask("POST", "/keys", {"name": MARKUP, "role": "scorer"}, 201)
    return SimpleNamespace(
        versions=versions, keys=keys, decision=decision, others=answers, validation=validation
    )


@pytest.fixture(scope="module")
def pages(server, made):
    family_of = {version["id"]: name for name, version in made.versions.items()}
    own = "|".join(name for family in families() for name in family.analyses)

    def kind(url):
        """What differs by family is visited for each family; anything else, once."""
        parts = urlsplit(url)
        model = re.search(r"mdl_\w+", parts.path)
        differs = model and re.search(rf"/(mdl_\w+|{own}|try|report)$", parts.path)
        family = family_of.get(model[0], "cart") if differs else None
        return re.sub(r"(mdl|dec)_\w+", "", parts.path), family, *sorted(parse_qs(parts.query))

    starts = [f"/ui/models/{version['id']}" for version in made.versions.values()]
    starts += ["/ui", f"/ui/decisions/{made.decision}", f"/ui/validations/{made.validation['id']}"]
    return walk(signed_in(server.api), starts, kind)


def route_of(url):
    return next((r.path for r in ROUTES if r.path_regex.match(urlsplit(url).path)), None)


def one_of_each_route(pages):
    return {route: url for url in reversed(pages) if (route := route_of(url))}


def test_links_lead_to_every_page_and_none_is_broken(pages):
    assert {url for url, response in pages.items() if response.status_code != 200} == set()
    assert set(one_of_each_route(pages)) == {route.path for route in ROUTES}


@pytest.mark.parametrize("family", families(), ids=NAMES)
def test_a_version_has_a_page_for_all_that_its_family_offers(pages, made, family):
    here = f"/ui/models/{made.versions[family.name]['id']}"
    offered = {f"{here}/analyses/{name}" for name in family.analyses}
    assert offered | {f"{here}/revisions/{name}" for name in family.revisions} <= set(pages)


def test_users_words_stay_text_in_every_page_and_picture(pages):
    spoken = {"page": 0, "picture": 0}
    for url, response in pages.items():
        page = Markup(response.text)
        for where, document in [
            ("page", response.text),
            *(("picture", p) for p in page.pictures()),
        ]:
            assert "<script>" not in document, url
            markup = Markup(document)
            scripts = [each for tag, each in markup.elements if tag == "script"]
            assert all(each.get("src", "").startswith("/assets/") for each in scripts), url
            assert "&lt;script" not in markup.text, f"{url} is escaped twice"
            spoken[where] += MARKUP in markup.text
    assert spoken["page"] > len(pages) / 2
    assert spoken["picture"] > 0


def test_users_words_stay_text_in_every_file_that_a_page_offers(server, pages):
    offered = {
        each["href"]
        for response in pages.values()
        for tag, each in Markup(response.text).elements
        if tag == "a" and "download" in each
    }
    browser, quoted = signed_in(server.api), 0
    for url in offered:
        response = browser.get(url)
        assert response.status_code == 200, url
        if "format=svg" in url:
            assert "<script" not in response.text, url
        elif "format=csv" in url:
            assert not re.search(r'(^|,)"?=', response.text, re.MULTILINE), url
            quoted += f"'{FORMULA}" in response.text
    assert quoted


def test_every_page_forbids_foreign_and_inline_code(pages):
    for url, response in pages.items():
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'"), url
        assert "frame-ancestors 'none'" in policy, url
        assert "unsafe" not in policy.replace("style-src 'unsafe-inline'", ""), url
        assert response.headers["cache-control"] == "no-store"


def test_without_a_key_every_page_leads_to_signing_in_and_back(server, pages):
    stranger = Api(server.url, None)
    for url in pages:
        response = stranger.get(url)
        if url.endswith("/report"):
            assert response.status_code == 401
        else:
            assert response.headers["location"] == f"/sign-in?{urlencode({'next': url})}"


@pytest.mark.parametrize("role", ["scorer", "analyst"])
def test_each_role_reaches_its_own_pages_and_is_shown_no_others(made, pages, role):
    urls = one_of_each_route(pages)
    urls["/ui/models/{model_id}/try"] = f"/ui/models/{made.versions['cart']['id']}/try"
    allowed = FOR_SCORERS if role == "scorer" else set(urls) - FOR_ADMINS
    browser = signed_in(made.keys[role])
    for route, url in urls.items():
        response = browser.get(url)
        assert response.status_code == (200 if route in allowed else 403), url
        page = Markup(response.text)
        assert {route_of(href) for href in page.values("href", "a")} <= {*allowed, None}, url
        assert not [api for api in page.values("data-api") if re.search("promote|^PUT", api)], url


def test_a_scorer_sees_only_its_own_decisions_and_only_live_versions(made):
    scorer = signed_in(made.keys["scorer"])
    listed = Markup(scorer.read("/ui/decisions")).values("href", "a")
    assert [href for href in listed if "dec_" in href] == [f"/ui/decisions/{made.decision}"]
    other, live = made.others[0]["decision_id"], made.versions["cart"]["id"]
    scorer.read(f"/ui/decisions/{other}", status=404)
    scorer.read(f"/ui/models/{live}/try", status=404, like=other)
    scorer.read(f"/ui/models/{made.versions['logit']['id']}/try", status=403)


def test_a_decision_is_found_by_its_reference_or_its_id(server, made):
    browser, path = signed_in(server.api), f"/ui/decisions/{made.decision}"
    listed = Markup(browser.read("/ui/decisions", find=MARKUP)).values("href", "a")
    assert [href for href in listed if "dec_" in href] == [path]
    assert browser.get("/ui/decisions", params={"find": made.decision}).headers["location"] == path


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/ui/models/none", 404, "No model"),
        ("/ui/models/{id}/analyses/scorecard", 422, "has no"),
        ("/ui/models/{id}/analyses/metrics?threshold=2", 200, "less than or equal to 1"),
        ("/ui/models/{id}/revisions/graft", 404, "has no"),
        ("/ui/models/{id}/revisions/prune?nsplit=many", 422, "nsplit"),
        ("/ui/models/{id}/monitoring/luck", 422, "drift"),
        ("/ui/datasets/{dataset_id}?target=none", 422, "No column"),
        ("/ui/datasets/{dataset_id}?target=status&bad=none", 200, "has no label"),
        ("/ui/decisions?cursor=x", 422, "cursor"),
    ],
)
def test_a_mistake_is_explained_in_a_page(server, made, path, status, words):
    response = signed_in(server.api).get(path.format(**made.versions["cart"]))
    assert response.status_code == status
    assert response.headers["content-type"].startswith("text/html")
    assert words in Markup(response.text).text


@pytest.mark.parametrize("family", NAMES)
def test_the_report_is_whole_and_needs_nothing_else(pages, made, family):
    version = made.versions[family]
    html = pages[f"/models/{version['id']}/report"].text
    report = Markup(html)
    assert all(
        url.startswith(("#", "data:")) for url in report.values("href") + report.values("src")
    )
    assert "url(http" not in html
    assert len(report.pictures()) >= 4
    expected = [hashlib.sha256(csv_of(marked_book())).hexdigest(), f"{version['test']['auc']:.3f}"]
    expected += [
        "Stability",
        "Fairness",
        f"a{MARKUP}",
        "dataset.create",
        "model.promote",
        "policy.set",
    ]
    assert [words for words in expected if words not in report.text] == []


def test_a_model_of_an_amount_has_pages_and_a_report_but_no_decisions(server):
    dataset = server.api.upload(loan_book(300))
    version = server.api.fit(dataset, target="income", bad=None, params={"method": "anova"})
    start = f"/ui/models/{version['id']}"
    found = walk(
        signed_in(server.api), [start], lambda url: version["id"] in url and urlsplit(url).path
    )
    assert all(response.status_code == 200 for response in found.values())
    assert f"/models/{version['id']}/report" in found
    assert f"{start}/try" not in found


def test_of_the_pages_only_the_report_is_in_the_api_schema(server):
    paths = server.api.read("/openapi.json")["paths"]
    assert "/models/{model_id}/report" in paths
    assert not [path for path in paths if path.startswith(("/ui", "/assets", "/sign-out"))]
