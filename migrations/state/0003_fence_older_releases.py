"""Stop the replicas of 0.1.0 that are still running, which don't look at the version of the tables.

They read this column at the start of every request, readiness check and round of jobs, and again under the
lock of every write. Without it they answer 503 and change nothing. Never bring its old name back.
"""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.execute("ALTER TABLE head RENAME COLUMN last_purge TO last_purge_revision")
