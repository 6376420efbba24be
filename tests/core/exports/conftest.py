import pytest


@pytest.fixture(scope="session")
def database(postgres):
    return postgres.new_database()
