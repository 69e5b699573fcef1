"""Add the record of runs, the commit of each revision that a sync makes, and where each session began."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

NAME = sa.String().with_variant(sa.String(collation="C"), "postgresql")
DOCUMENT = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("sessions", sa.Column("client", NAME))
    op.add_column("sessions", sa.Column("started_at", sa.BigInteger()))
    op.create_table(
        "revision_commits",
        sa.Column("revision", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("commit_id", NAME, nullable=False),
    )
    op.create_table(
        "runs",
        sa.Column("id", NAME, primary_key=True),
        sa.Column("environment", NAME, nullable=False),
        sa.Column("module", NAME, nullable=False),
        sa.Column("command", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger()),
        sa.Column("version", NAME),
        sa.Column("code", NAME),
        sa.Column("fingerprint", NAME),
        sa.Column("inputs", DOCUMENT),
        sa.Column("overrides", DOCUMENT),
        sa.Column("partial", sa.Boolean(), nullable=False),
        sa.Column("destroys", sa.Boolean(), nullable=False),
        sa.Column("plan_id", NAME),
        sa.Column("commit_id", NAME),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("actor_id", NAME, nullable=False),
        sa.Column("claims", DOCUMENT),
        sa.Column("request_id", NAME, nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("heartbeat_at", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("exit_status", sa.Integer()),
        sa.Column("has_changes", sa.Boolean()),
        sa.Column("owed_outputs", sa.Boolean()),
        sa.Column("succeeded", sa.Boolean()),
        sa.Column("outcome", NAME),
        sa.Column("outcome_at", sa.BigInteger()),
        sa.Column("applied_at", sa.BigInteger()),
    )
    _index("runs", "started_at", "id")
    for column in ("environment", "module", "actor", "command", "succeeded"):
        _index("runs", column, "started_at", "id")
    for column in ("outcome_at", "applied_at"):
        _index("runs", "environment", "module", column, "id")
    op.create_table(
        "run_pairs",
        sa.Column("environment", NAME, primary_key=True),
        sa.Column("module", NAME, primary_key=True),
    )
    op.create_table(
        "run_inputs",
        sa.Column("run", NAME, primary_key=True),
        sa.Column("variable", NAME, primary_key=True),
        sa.Column("environment", NAME, nullable=False),
        sa.Column("ciphertext", sa.LargeBinary(), nullable=False),
    )
    _index("run_inputs", "variable", "environment")


def _index(table: str, *columns: str) -> None:
    op.create_index(f"{table}_by_{'_'.join(columns)}", table, list(columns))
