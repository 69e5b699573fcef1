"""Stop the replicas of 0.1.0 that are still running, which don't look at the version of the tables.

They read the column `last_purge` at the start of every request, readiness check and round of jobs, and again
under the lock of every write. Only `varstack login` goes without it, and that needs `device_logins`.
Without the two they answer nothing and change nothing. Never bring the old names back.
"""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE head RENAME COLUMN last_purge TO last_purge_revision")
    op.rename_table("device_logins", "pending_logins")
    for column in ("user_code", "expires_at"):
        op.drop_index(f"device_logins_by_{column}")
        op.create_index(f"pending_logins_by_{column}", "pending_logins", [column])
