"""Create the tables of the stored state."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.String().with_variant(sa.String(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "audit",
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("actor_id", NAME, nullable=False),
        sa.Column("claims", sa.JSON(), nullable=True),
        sa.Column("request_id", NAME, nullable=False),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("forced", sa.Boolean(), nullable=False),
        sa.Column("action", NAME, nullable=False),
        sa.Column("environment", NAME, nullable=True),
        sa.Column("set_name", NAME, nullable=True),
        sa.Column("module", NAME, nullable=True),
        sa.Column("subject", NAME, nullable=True),
        sa.Column("before", sa.JSON(), nullable=True),
        sa.Column("after", sa.JSON(), nullable=True),
        sa.Column("inheritable", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("revision", "position"),
    )
    op.create_index("audit_by_action_revision_position", "audit", ["action", "revision", "position"])
    op.create_index("audit_by_actor_revision_position", "audit", ["actor", "revision", "position"])
    op.create_index(
        "audit_by_environment_actor_revision_position",
        "audit",
        ["environment", "actor", "revision", "position"],
    )
    op.create_index(
        "audit_by_environment_revision_position", "audit", ["environment", "revision", "position"]
    )
    op.create_index(
        "audit_by_environment_set_name_revision_position",
        "audit",
        ["environment", "set_name", "revision", "position"],
    )
    op.create_index("audit_by_module_revision_position", "audit", ["module", "revision", "position"])
    op.create_index("audit_by_set_name_revision_position", "audit", ["set_name", "revision", "position"])
    op.create_table(
        "audit_changes",
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("variable", NAME, nullable=False),
        sa.Column("environment", NAME, nullable=False),
        sa.Column("before", sa.BigInteger(), nullable=True),
        sa.Column("after", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("revision", "position", "variable"),
    )
    op.create_index(
        "audit_changes_by_variable_environment_revision_position",
        "audit_changes",
        ["variable", "environment", "revision", "position"],
    )
    op.create_index(
        "audit_changes_by_variable_revision_position", "audit_changes", ["variable", "revision", "position"]
    )
    op.create_table(
        "declarations",
        sa.Column("variable", NAME, nullable=False),
        sa.Column("module", NAME, nullable=False),
        sa.Column("version", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("sensitive", sa.Boolean(), nullable=False),
        sa.Column("ephemeral", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("variable", "module", "version"),
    )
    op.create_index("declarations_by_revision", "declarations", ["revision"])
    op.create_table(
        "entries",
        sa.Column("environment", NAME, nullable=False),
        sa.Column("set_name", NAME, nullable=False),
        sa.Column("variable", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("merge", sa.Boolean(), nullable=False),
        sa.Column("copied_from", NAME, nullable=True),
        sa.PrimaryKeyConstraint("environment", "set_name", "variable", "revision"),
    )
    op.create_index("entries_by_copied_from", "entries", ["copied_from"])
    op.create_index("entries_by_environment_until", "entries", ["environment", "until"])
    op.create_index("entries_by_revision", "entries", ["revision"])
    op.create_index("entries_by_until", "entries", ["until"])
    op.create_index("entries_by_variable_until", "entries", ["variable", "until"])
    op.create_table(
        "environments",
        sa.Column("name", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name", "revision"),
    )
    op.create_index("environments_by_name_until", "environments", ["name", "until"])
    op.create_index("environments_by_revision", "environments", ["revision"])
    op.create_index("environments_by_until", "environments", ["until"])
    op.create_table(
        "head",
        sa.Column("id", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("link", sa.Text(), nullable=False),
        sa.Column("signature", sa.Text(), nullable=False),
        sa.Column("last_purge", sa.BigInteger(), nullable=False),
        sa.Column("key_id", NAME, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "module_versions",
        sa.Column("module", NAME, nullable=False),
        sa.Column("version", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("module", "version"),
    )
    op.create_index("module_versions_by_module_revision", "module_versions", ["module", "revision"])
    op.create_index("module_versions_by_revision", "module_versions", ["revision"])
    op.create_table(
        "parents",
        sa.Column("child", NAME, nullable=False),
        sa.Column("parent", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("child", "parent", "revision"),
    )
    op.create_index("parents_by_child_until", "parents", ["child", "until"])
    op.create_index("parents_by_parent_until", "parents", ["parent", "until"])
    op.create_index("parents_by_revision", "parents", ["revision"])
    op.create_index("parents_by_until", "parents", ["until"])
    op.create_table(
        "records",
        sa.Column("kind", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "name", "revision"),
    )
    op.create_index("records_by_revision", "records", ["revision"])
    op.create_index("records_by_until", "records", ["until"])
    op.create_table(
        "revisions",
        sa.Column("revision", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("link", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("revision"),
    )
    op.create_index("revisions_by_at_revision", "revisions", ["at", "revision"])
    op.create_table(
        "sealed",
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("slot", sa.Integer(), nullable=False),
        sa.Column("key_id", NAME, nullable=True),
        sa.Column("wrapped_key", sa.LargeBinary(), nullable=True),
        sa.Column("ciphertext", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("revision", "slot"),
    )
    op.create_index("sealed_by_key_id", "sealed", ["key_id"])
    op.create_table(
        "sensitive_names",
        sa.Column("environment", NAME, nullable=False),
        sa.Column("set_name", NAME, nullable=False),
        sa.Column("variable", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("environment", "set_name", "variable"),
    )
    op.create_index("sensitive_names_by_revision", "sensitive_names", ["revision"])
    op.create_table(
        "sessions",
        sa.Column("hash", NAME, nullable=False),
        sa.Column("id", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("grants", sa.JSON(), nullable=False),
        sa.Column("claims", sa.JSON(), nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.Column("granted_by", NAME, nullable=False),
        sa.PrimaryKeyConstraint("hash"),
    )
    op.create_index("sessions_by_expires_at", "sessions", ["expires_at"])
    op.create_index("sessions_by_granted_by", "sessions", ["granted_by"])
    op.create_index("sessions_by_id", "sessions", ["id"])
    op.create_table(
        "sets",
        sa.Column("environment", NAME, nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("settings", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("environment", "name", "revision"),
    )
    op.create_index("sets_by_environment_until", "sets", ["environment", "until"])
    op.create_index("sets_by_revision", "sets", ["revision"])
    op.create_index("sets_by_until", "sets", ["until"])
    op.create_table(
        "tokens",
        sa.Column("id", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("name", NAME, nullable=False),
        sa.Column("hash", NAME, nullable=False),
        sa.Column("grants", sa.JSON(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", "revision"),
    )
    op.create_index("tokens_by_hash", "tokens", ["hash"])
    op.create_index("tokens_by_revision", "tokens", ["revision"])
    op.create_index("tokens_by_until", "tokens", ["until"])
