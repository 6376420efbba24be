import sqlalchemy as sa

from cartera.app.db import Id, Serial, UtcTime, metadata

outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("decision_id", Serial, primary_key=True, autoincrement=False),
    sa.Column("bad", sa.Boolean, nullable=False),
    sa.Column("key_id", Id, nullable=False),
    sa.Column("at", UtcTime, nullable=False),
)

#: Each outcome that a later report corrected, as it stood.
earlier_outcomes = sa.Table(
    "earlier_outcomes",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("decision_id", sa.BigInteger, nullable=False, index=True),
    sa.Column("bad", sa.Boolean, nullable=False),
    sa.Column("key_id", Id, nullable=False),
    sa.Column("at", UtcTime, nullable=False),
)
