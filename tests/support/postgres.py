"""A Postgres server of the tests' own, on loopback."""

import itertools
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from cartera.app.ports import free_port
from tests.support.needs import require


def _programs():
    """Debian keeps the server's programs off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(initdb).resolve().parent for initdb in found if initdb), None)


class Postgres:
    def __init__(self, within=None):
        self._programs = _programs()
        require(self._programs, "PostgreSQL's server programs")
        # Postgres refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="cartera-postgres-", dir=within))
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._numbers = itertools.count()
        self._run("initdb", "--username=cartera", "--auth=trust", "--encoding=UTF8", "--no-sync")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -k {self._folder}"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def stop(self):
        """At once, as in a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    @contextmanager
    def frozen(self):
        """Its connections stay open, and nothing answers on them."""
        pid = (self._folder / "data" / "postmaster.pid").read_text().split()[0]
        postmaster = psutil.Process(int(pid))
        postmaster.suspend()
        backends = postmaster.children()
        try:
            for backend in backends:
                with suppress(psutil.NoSuchProcess):
                    backend.suspend()
            yield
        finally:
            for process in (*backends, postmaster):
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def new_database(self):
        name = f"cartera_{next(self._numbers)}"
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def _url(self, database):
        return f"postgresql://cartera@127.0.0.1:{self.port}/{database}"

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", self._folder / "data"]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )
