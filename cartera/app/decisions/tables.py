import sqlalchemy as sa

from cartera.app.db import Id, Serial, UtcTime, metadata

# Every decision pays for each index and foreign key here, so there are as few as can be.
decisions = sa.Table(
    "decisions",
    metadata,
    # Holds the time, too: see `ids.py`.
    sa.Column("id", Serial, primary_key=True, autoincrement=False),
    sa.Column("model_id", Id, nullable=False),
    sa.Column("policy_version", sa.Integer),
    sa.Column("key_id", Id, nullable=False),
    sa.Column("trial", sa.Boolean, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("pd", sa.Double, nullable=False),
    sa.Column("grade", sa.Text, nullable=False),
    sa.Column("reference", sa.Text),
    # JSON, as asked and as answered. A decision on a file's row has both in that batch's files.
    sa.Column("applicant", sa.Text),
    sa.Column("answer", sa.Text),
    sa.Column("batch_id", Id),
    sa.Column("idempotency_key", sa.Text),
    sa.Column("request_sha256", sa.Text),
)


def _index_where_given(*columns: str, unique: bool = False) -> None:
    given = sa.text(f"{columns[-1]} IS NOT NULL")
    on = (decisions.c[column] for column in columns)
    sa.Index(None, *on, unique=unique, sqlite_where=given, postgresql_where=given)


_index_where_given("reference")
_index_where_given("key_id", "idempotency_key", unique=True)

overrides = sa.Table(
    "overrides",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("decision_id", sa.BigInteger, nullable=False, index=True),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("key_id", Id, nullable=False),
    sa.Column("key_name", sa.Text, nullable=False),
    sa.Column("at", UtcTime, nullable=False),
)

#: Hands each process that logs decisions a number of its own.
log_writers = sa.Table(
    "log_writers",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("started_at", UtcTime, nullable=False),
)
