"""Create the tables of the read log."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "origins",
        sa.Column("digest", NAME, nullable=False),
        sa.Column("variable", NAME, nullable=False),
        sa.Column("kind", NAME, nullable=False),
        sa.Column("environment", NAME, nullable=True),
        sa.Column("set_name", NAME, nullable=True),
        sa.PrimaryKeyConstraint("digest", "variable"),
    )
    op.create_table(
        "overrides",
        sa.Column("environment", NAME, nullable=False),
        sa.Column("module", NAME, nullable=False),
        sa.Column("variable", NAME, nullable=False),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("first_at", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.Column("count", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("environment", "module", "variable", "actor"),
    )
    op.create_table(
        "read_kinds",
        sa.Column("digest", NAME, nullable=False),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("action", NAME, nullable=False),
        sa.Column("environment", NAME, nullable=True),
        sa.Column("module", NAME, nullable=True),
        sa.Column("origins", NAME, nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    op.create_table(
        "reads",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("kind", NAME, nullable=False),
        sa.Column("actor_id", NAME, nullable=False),
        sa.Column("claims", sa.JSON(), nullable=True),
        sa.Column("request_id", NAME, nullable=False),
        sa.Column("version", NAME, nullable=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("revealed", sa.Boolean(), nullable=False),
        sa.Column("valid", sa.Boolean(), nullable=False),
        sa.Column("exceptions", sa.JSON(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("reads_by_at_id", "reads", ["at", "id"])
    op.create_index("reads_by_kind_at_id", "reads", ["kind", "at", "id"])
