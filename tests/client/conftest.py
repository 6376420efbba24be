import pytest

from cartera_client import Client
from tests.support.books import loan_book
from tests.support.server import ADMIN_KEY, Server, csv_of, unique


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("client")) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url, ADMIN_KEY) as connected:
        yield connected


@pytest.fixture(scope="session")
def loans_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("files") / "loans.csv"
    file.write_bytes(csv_of(loan_book()))
    return file


@pytest.fixture(scope="session")
def loans(client, loans_file):
    return client.upload(loans_file)


@pytest.fixture(scope="session")
def fit(client, loans):
    def fitted(data=loans, **recipe):
        defaults = {"name": unique("model"), "target": "status", "bad": "bad", "family": "logit"}
        return client.fit(data, **defaults | recipe)

    return fitted


@pytest.fixture(scope="session")
def live(fit):
    return fit(promote=True)
