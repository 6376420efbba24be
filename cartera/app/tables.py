"""Every table of the database."""

from cartera.app.audit import tables as audit
from cartera.app.datasets import tables as datasets
from cartera.app.db import metadata
from cartera.app.decisions import tables as decisions
from cartera.app.jobs import tables as jobs
from cartera.app.keys import tables as keys
from cartera.app.policies import tables as policies
from cartera.app.registry import tables as registry

__all__ = ["audit", "datasets", "decisions", "jobs", "keys", "metadata", "policies", "registry"]
