import sqlalchemy as sa

from cartera.app.db import Id, UtcTime, metadata

jobs = sa.Table(
    "jobs",
    metadata,
    # Also the id of what the job makes: a model, a comparison, a batch.
    sa.Column("id", Id, primary_key=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("request", sa.JSON, nullable=False),
    sa.Column("caller", sa.JSON, nullable=False),
    sa.Column("result", sa.JSON),
    sa.Column("problem", sa.JSON),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
    sa.Column("heartbeat_at", UtcTime),
    sa.Column("finished_at", UtcTime),
)

OPEN_STATUSES = ("queued", "running")
UNFINISHED = jobs.c.status.in_(OPEN_STATUSES)
