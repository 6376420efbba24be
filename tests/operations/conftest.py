from tests.api.conftest import new_database, own_server

__all__ = ["new_database", "own_server"]
