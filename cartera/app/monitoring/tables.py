import sqlalchemy as sa

from cartera.app.db import Id, UtcTime, metadata

challengers = sa.Table(
    "challengers",
    metadata,
    sa.Column("name", sa.Text, sa.ForeignKey("names.name"), primary_key=True),
    sa.Column("model_id", Id, sa.ForeignKey("models.id"), nullable=False),
    sa.Column("since", UtcTime, nullable=False),
)

#: The datasets that were made from the log, which an erasure must reach.
log_datasets = sa.Table(
    "log_datasets",
    metadata,
    sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
)
