"""Note which environments' values a merged value took in."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("origins", sa.Column("beneath", sa.Text()))
