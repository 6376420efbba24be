from cartera.app.backend import Backend


def expire(backend: Backend) -> None:
    """Erase the decisions that are past the retention period."""
