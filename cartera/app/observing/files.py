"""The files through which the API processes of one server add up their metrics."""

import os
from pathlib import Path

_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
#: Room for some 800 pairs of a route and a status.
_RESERVED_BYTES = {"histogram": 2 << 20, "counter": 1 << 18}


def share_metrics(folder: Path) -> None:
    """Start afresh. prometheus-client reads the variable when it is imported."""
    for stale in folder.iterdir():
        stale.unlink()
    os.environ[_VARIABLE] = str(folder)


def reserve_metrics() -> None:
    """prometheus-client maps sparse files, and on a full disk a new page of one is a SIGBUS."""
    if folder := os.environ.get(_VARIABLE):
        for kind, size in _RESERVED_BYTES.items():
            with Path(folder, f"{kind}_{os.getpid()}.db").open("ab") as file:
                file.write(bytes(max(size - file.tell(), 0)))
