"""Add published outputs, and the names that expressions have read."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

NAME = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "outputs",
        sa.Column("environment", NAME, primary_key=True),
        sa.Column("module", NAME, primary_key=True),
        sa.Column("name", NAME, primary_key=True),
        sa.Column("revision", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("sensitive", sa.Boolean(), nullable=False),
        sa.Column("run", NAME),
    )
    _index("outputs", "revision")
    _index("outputs", "until")
    _index("outputs", "environment", "module", "until")
    op.create_table(
        "publications",
        sa.Column("environment", NAME, primary_key=True),
        sa.Column("module", NAME, primary_key=True),
        sa.Column("as_of", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "read_variables",
        sa.Column("variable", NAME, primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    _index("read_variables", "revision")
    op.create_table(
        "read_modules",
        sa.Column("module", NAME, primary_key=True),
        sa.Column("environment", NAME, primary_key=True),
        sa.Column("revision", sa.BigInteger(), nullable=False),
    )
    _index("read_modules", "revision")


def _index(table: str, *columns: str) -> None:
    op.create_index(f"{table}_by_{'_'.join(columns)}", table, list(columns))
