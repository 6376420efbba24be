"""`cartera serve` as a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

import httpx

from cartera.core.errors import Unavailable

START_SECONDS = 60


def launch(
    port: int,
    settings: Mapping[str, str],
    options: Sequence[str] = (),
    log: IO[bytes] | None = None,
) -> subprocess.Popen[bytes]:
    """`cartera serve` on loopback, with these settings and no others, once it answers."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("CARTERA_")}
    command = [sys.executable, "-m", "cartera", "serve", "--port", str(port), *options]
    server = subprocess.Popen(command, env=inherited | dict(settings), stdout=log, stderr=log)
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as client:
        while server.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                client.get(f"http://127.0.0.1:{port}/health")
                return server
            time.sleep(0.01)
    server.kill()
    raise Unavailable(f"The server did not start on port {port}.")
