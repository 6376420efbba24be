"""The first key, from which all others are made."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from cartera.app.settings import Settings


def new_secret() -> str:
    return f"ck_{secrets.token_urlsafe(32)}"


def admin_key_file(settings: Settings) -> Path:
    return settings.folder() / "admin.key"


def admin_key(settings: Settings) -> str:
    """The key in the settings, or else one that is made once and that only its owner can read."""
    if settings.admin_key:
        return settings.admin_key.get_secret_value()
    file = admin_key_file(settings)
    if not file.exists():
        # Linked into place whole, so that processes that start together agree on one key.
        with NamedTemporaryFile("w", dir=file.parent) as draft, suppress(FileExistsError):
            print(new_secret(), file=draft, flush=True)
            os.link(draft.name, file)
    return file.read_text().strip()
