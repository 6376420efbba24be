from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from cartera.app.db import connect, now
from cartera.app.settings import Settings
from cartera.app.web.tables import sessions
from tests.support.server import ADMIN_KEY, Api, Server
from tests.web.pages import csrf_of, link_for, signed_in

NEW_KEY = {"name": "branch", "role": "scorer"}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, tmp_path_factory):
    url = request.param == "postgres" and request.getfixturevalue("postgres").new_database()
    with Server(tmp_path_factory.mktemp("server"), url, ["--no-jobs"]) as running:
        yield running


@pytest.fixture
def browser(server):
    return Api(server.url, None)


def set_back(server, column, **by):
    """Make every session and link older, as the passing of time would."""
    url = server.settings["CARTERA_DATABASE_URL"] or None
    engine = connect(Settings(data_dir=server.folder / "data", database_url=url))
    with engine.begin() as db:
        db.execute(sessions.update().values({column: now() - timedelta(**by)}))
    engine.dispose()


def test_a_key_signs_in_and_the_cookie_does_not_hold_it(browser):
    response = browser.post("/sign-in", data={"key": ADMIN_KEY, "next": "/ui/keys"})
    assert (response.status_code, response.headers["location"]) == (303, "/ui/keys")
    cookie = response.headers["set-cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=lax" in cookie
    assert ADMIN_KEY not in cookie
    assert "items" in browser.read("/keys")


def test_behind_https_the_cookie_is_secure(browser):
    proxied = {"X-Forwarded-Proto": "https"}
    cookie = browser.post("/sign-in", data={"key": ADMIN_KEY}, headers=proxied).headers[
        "set-cookie"
    ]
    assert cookie.startswith("__Host-")
    assert "Secure" in cookie
    assert browser.get("/keys", headers=proxied | {"Cookie": cookie.partition(";")[0]}).is_success


@pytest.mark.parametrize("key", ["", "wrong", "ñ"])
def test_a_wrong_key_is_refused(browser, key):
    assert browser.post("/sign-in", data={"key": key}).status_code == 401
    assert not browser.cookies


@pytest.mark.parametrize("elsewhere", ["https://bank.example/ui", "//bank.example/ui", "/keys"])
def test_signing_in_leads_only_to_our_own_pages(browser, elsewhere):
    response = browser.post("/sign-in", data={"key": ADMIN_KEY, "next": elsewhere})
    assert response.headers["location"] == "/ui"


@pytest.mark.parametrize(
    "foreign", [{"Sec-Fetch-Site": "cross-site"}, {"Origin": "https://bank.example"}]
)
def test_another_site_cannot_sign_a_browser_in(browser, foreign):
    assert browser.post("/sign-in", data={"key": ADMIN_KEY}, headers=foreign).status_code == 403


def test_the_sign_in_form_has_a_size_limit(browser):
    assert browser.post("/sign-in", data={"key": "k" * (5 << 20)}).status_code == 413


def test_a_link_works_once_even_for_browsers_that_race(server):
    link = link_for(server.api)
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda _: Api(server.url, None).get(link).status_code, range(4))
    assert sorted(statuses) == [303, 401, 401, 401]


def test_a_link_is_not_a_session_and_a_session_makes_no_link(server, browser):
    token = link_for(server.api).partition("=")[2]
    assert browser.get("/keys", headers={"Cookie": f"cartera={token}"}).status_code == 401
    admin = signed_in(server.api)
    assert admin.post("/sign-in-links", headers=csrf_of(admin)).status_code == 403


def test_links_and_sessions_expire(server, browser):
    link, admin = link_for(server.api), signed_in(server.api)
    set_back(server, "expires_at", seconds=1)
    assert browser.get(link).status_code == 401
    admin.read("/keys", status=401)


def test_a_session_ends_after_an_idle_hour(server):
    admin = signed_in(server.api)
    set_back(server, "used_at", minutes=59)
    admin.read("/keys")
    set_back(server, "used_at", minutes=61)
    admin.read("/keys", status=401)


def test_a_change_with_a_cookie_needs_that_sessions_csrf_token(server):
    admin, other = signed_in(server.api), signed_in(server.api)
    for headers, status in [({}, 403), (csrf_of(other), 403), (csrf_of(admin), 201)]:
        assert admin.post("/keys", json=NEW_KEY, headers=headers).status_code == status
    assert admin.post("/score", json={"applicant": {}}).status_code == 403


def test_signing_out_ends_the_session_on_the_server(server, browser):
    admin = signed_in(server.api)
    copied = {"Cookie": f"cartera={admin.cookies['cartera']}"}
    assert admin.post("/sign-out", headers=csrf_of(admin)).status_code == 204
    assert browser.get("/keys", headers=copied).status_code == 401


def test_a_session_has_its_keys_role_and_ends_with_it(server, browser):
    key = server.api.with_role("analyst")
    analyst, link = signed_in(key), link_for(key)
    analyst.read("/models")
    analyst.read("/keys", status=403)
    server.api.ask("DELETE", f"/keys/{key.key_id}", status=204)
    analyst.read("/models", status=401)
    assert browser.get(link).status_code == 401


def test_another_process_knows_a_session_unless_the_admin_key_has_changed(server):
    admin, analyst = signed_in(server.api), signed_in(server.api.with_role("analyst"))
    url = server.settings["CARTERA_DATABASE_URL"]
    for key, status in [(ADMIN_KEY, 200), ("another-admin-key-of-the-tests", 401)]:
        with Server(server.folder, url, ["--no-jobs"], CARTERA_ADMIN_KEY=key) as other:
            assert admin.get(f"{other.url}/models").status_code == status
            assert analyst.get(f"{other.url}/models").status_code == 200


def test_no_token_is_stored(server):
    tokens = [signed_in(server.api).cookies["cartera"], link_for(server.api).partition("=")[2]]
    for file in filter(lambda path: path.is_file(), server.folder.rglob("*")):
        assert not any(token.encode() in file.read_bytes() for token in tokens)
