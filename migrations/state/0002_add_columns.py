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
    _add_expiry()


def _add_expiry() -> None:
    op.add_column("head", sa.Column("next_expiry", sa.BigInteger()))
    op.add_column("entries", sa.Column("promote", sa.Boolean()))
    op.add_column("entries", sa.Column("original", NAME))
    op.add_column("entries", sa.Column("renamed_from", NAME))
    for table in ("entries", "environments"):
        op.add_column(table, sa.Column("expires_at", sa.BigInteger()))
        op.create_index(f"{table}_by_until_expires_at", table, ["until", "expires_at"])
    op.create_table(
        "jobs",
        sa.Column("id", NAME, primary_key=True),
        sa.Column("kind", NAME, nullable=False),
        sa.Column("queue", NAME, nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("payload", sa.JSON(none_as_null=True), nullable=False),
    )
    op.create_index("jobs_by_due_at", "jobs", ["due_at"])
    op.create_index("jobs_by_queue_due_at", "jobs", ["queue", "due_at"])
