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
    _add_review()
    _add_sign_in()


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


def _add_review() -> None:
    op.add_column("audit", sa.Column("proposal", NAME))
    op.add_column("audit", sa.Column("approvers", sa.JSON(none_as_null=True)))
    op.add_column("audit", sa.Column("emergency", sa.Boolean()))
    op.create_table(
        "proposals",
        sa.Column("number", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("revision", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("state", NAME, nullable=False),
        sa.Column("record", sa.JSON(none_as_null=True), nullable=False),
    )
    for columns in (["revision"], ["until"], ["until", "state", "number"]):
        op.create_index(f"proposals_by_{'_'.join(columns)}", "proposals", columns)
    op.create_table(
        "proposal_parts",
        sa.Column("revision", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("slot", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("entry", NAME),
        sa.Column("copied_from", NAME),
    )
    for column in ("entry", "copied_from"):
        op.create_index(f"proposal_parts_by_{column}", "proposal_parts", [column])
    op.create_table(
        "deliveries",
        sa.Column("webhook", NAME, primary_key=True),
        sa.Column("at", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("event", NAME, primary_key=True),
        sa.Column("record", sa.JSON(none_as_null=True), nullable=False),
    )


def _add_sign_in() -> None:
    op.add_column("sessions", sa.Column("sign_in", sa.JSON(none_as_null=True)))
    op.create_table(
        "device_logins",
        sa.Column("hash", NAME, primary_key=True),
        sa.Column("user_code", NAME, nullable=False),
        sa.Column("address", NAME),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("confirmed_by", NAME),
        sa.Column("denied", sa.Boolean(), nullable=False),
    )
    for column in ("user_code", "expires_at"):
        op.create_index(f"device_logins_by_{column}", "device_logins", [column])
