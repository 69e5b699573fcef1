"""Add the columns that the second release needs. All are nullable, so old rows keep their digests."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

NAME = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("module_versions", sa.Column("path", sa.Text()))
    op.add_column("module_versions", sa.Column("dialect", NAME))
