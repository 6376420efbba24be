"""Stores this release's instance: `python -m tests.releases`.

Run it once, as the last step of a release. What an earlier release stored is never made again.
"""

import json
from collections import Counter
from tempfile import TemporaryDirectory

from tests.releases.instances import STORED, THIS_RELEASE, command, every, fill, maths_digest
from tests.support.server import Server

STORED.mkdir(exist_ok=True)
with TemporaryDirectory() as folder, Server(folder) as server:
    key, revoked_key = fill(server.api)
    decisions = Counter(each["model"]["id"] for each in every(server.api, "/decisions"))
    THIS_RELEASE.unlink(missing_ok=True)
    print(command("backup", THIS_RELEASE, server).stdout, end="")
THIS_RELEASE.chmod(0o644)
facts = {"key": key, "revoked_key": revoked_key, "decisions": decisions, "maths": maths_digest()}
THIS_RELEASE.with_suffix(".json").write_text(json.dumps(facts, indent=2) + "\n")
