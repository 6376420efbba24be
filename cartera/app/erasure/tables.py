import sqlalchemy as sa

from cartera.app.db import Id, Serial, UtcTime, metadata

#: Decisions that have left the database and may still be in files. Written in the transaction
#: that deletes them, so that an erasure that is cut short is finished later.
sweeps = sa.Table(
    "sweeps",
    metadata,
    sa.Column("id", Id, primary_key=True),
    # These decisions, and all with an id below `before_id`.
    sa.Column("decision_ids", sa.JSON, nullable=False),
    sa.Column("before_id", sa.BigInteger, nullable=False),
)

#: Each period that was set. The last one holds.
retention = sa.Table(
    "retention",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("days", sa.Integer),
    # The decisions below this id have been erased under it.
    sa.Column("erased_before", sa.BigInteger, nullable=False),
)

#: At most one row: who may copy or rewrite the log's files now.
erasure_turn = sa.Table(
    "erasure_turn",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("holder", Id, nullable=False),
    sa.Column("until", UtcTime, nullable=False),
)
