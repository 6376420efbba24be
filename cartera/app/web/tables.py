import sqlalchemy as sa

from cartera.app.db import Id, UtcTime, metadata

sessions = sa.Table(
    "sessions",
    metadata,
    sa.Column("digest", sa.LargeBinary, primary_key=True),
    # A `session`, or a one-time `link` that starts one.
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("key_id", Id, nullable=False),
    sa.Column("expires_at", UtcTime, nullable=False),
    sa.Column("used_at", UtcTime, nullable=False),
)
