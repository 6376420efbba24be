from tests.api.conftest import new_database

__all__ = ["new_database"]
