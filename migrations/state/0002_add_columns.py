"""Add the columns that the second release needs. All are nullable, so old rows keep their digests."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("module_versions", sa.Column("path", sa.Text()))
    op.add_column("module_versions", sa.Column("dialect", NAME))
    op.add_column("entries", sa.Column("file", sa.Text()))
    op.create_table(
        "syncs",
        sa.Column("managed_by", NAME, primary_key=True),
        sa.Column("record", sa.JSON(none_as_null=True), nullable=False),
    )
