"""Every API test runs against a real server, once on each database."""

from functools import cache

import pytest

from cartera.core.catalog import NAMES
from tests.support.books import loan_book
from tests.support.server import Server


@pytest.fixture(scope="session", params=["sqlite", "postgres"])
def new_database(request):
    """Makes an empty database, and gives its URL."""
    if request.param == "sqlite":
        return lambda: None
    return request.getfixturevalue("postgres").new_database


@pytest.fixture(scope="session")
def server(new_database, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server"), new_database()) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture(scope="session")
def api(server):
    return server.api


@pytest.fixture
def own_server(new_database, tmp_path):
    """For a test that stops the server, or needs it empty."""
    with Server(tmp_path, new_database()) as running:
        yield running


@pytest.fixture(scope="session")
def loans(api):
    return api.upload(loan_book())


@pytest.fixture(scope="session")
def live_model_of(api, loans):
    return cache(lambda family: api.fit(loans, family=family, promote=True))


@pytest.fixture(params=NAMES)
def model(request, live_model_of):
    """A live model of each family in turn. Tests must not change its name's policy."""
    return live_model_of(request.param)


@pytest.fixture
def logit(api, loans):
    """A live model under a name of its own. Every field counts in it."""
    return api.fit(loans, family="logit", promote=True)
