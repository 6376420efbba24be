import sqlalchemy as sa

from cartera.app.db import UtcTime, metadata

policies = sa.Table(
    "policies",
    metadata,
    sa.Column("name", sa.Text, sa.ForeignKey("names.name"), primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("document", sa.JSON, nullable=False),
    sa.Column("created_at", UtcTime, nullable=False),
)
