import sqlalchemy as sa

from cartera.app.db import Id, UtcTime, metadata

#: A row appears, whole, when its fit finishes, and never changes.
models = sa.Table(
    "models",
    metadata,
    sa.Column("id", Id, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("family", sa.Text, nullable=False),
    sa.Column("dataset_id", Id, sa.ForeignKey("datasets.id"), index=True),
    sa.Column("test_dataset_id", Id, sa.ForeignKey("datasets.id"), index=True),
    sa.Column("parent_id", Id, sa.ForeignKey("models.id")),
    sa.Column("created_at", UtcTime, nullable=False),
    # What `GET /models` shows, so that a list opens no artefact.
    sa.Column("card", sa.JSON, nullable=False),
    sa.Column("metrics", sa.JSON(none_as_null=True)),
    sa.UniqueConstraint("name", "version"),
)

artefacts = sa.Table(
    "artefacts",
    metadata,
    sa.Column("model_id", Id, sa.ForeignKey("models.id"), primary_key=True),
    sa.Column("document", sa.JSON, nullable=False),
    # Small arrays are kept here, packed; large ones in the file that `arrays_file` names.
    sa.Column("arrays", sa.LargeBinary),
    sa.Column("arrays_file", sa.Text),
    # One bit for each row of the dataset, set where the row was held out for testing.
    sa.Column("held_out", sa.LargeBinary),
)

names = sa.Table(
    "names",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("latest_version", sa.Integer, nullable=False),
    sa.Column("live_id", Id, sa.ForeignKey("models.id")),
    sa.Column("policy_version", sa.Integer),
)
