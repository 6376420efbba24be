"""Where one process finds what is stored."""

from dataclasses import dataclass

import sqlalchemy as sa

from cartera.app.blobs import Blobs
from cartera.app.db import connect
from cartera.app.settings import Settings


@dataclass(frozen=True)
class Backend:
    settings: Settings
    engine: sa.Engine
    blobs: Blobs

    @classmethod
    def of(cls, settings: Settings) -> "Backend":
        return cls(settings, connect(settings), Blobs(settings))
