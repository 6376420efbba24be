import sqlalchemy as sa

from cartera.app.db import Id, Serial, UtcTime, metadata

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("at", UtcTime, nullable=False),
    sa.Column("key_id", Id, nullable=False),
    sa.Column("key_name", sa.Text, nullable=False),
    sa.Column("action", sa.Text, nullable=False),
    sa.Column("subject", Id, nullable=False, index=True),
    sa.Column("detail", sa.JSON, nullable=False),
)
