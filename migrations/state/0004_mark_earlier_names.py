"""Mark as sensitive each name that a sensitive one was renamed or copied from, and that name's other copies.

Release 0.1.0 followed copies only forwards, so a secret's earlier name stayed readable. A migration has no
keys to extend the audit chain with, so these marks belong to no revision: theirs is later than any.
"""

from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

NO_REVISION = 2**62
NAME = ("environment", "set_name", "variable")


def upgrade() -> None:
    connection = op.get_bind()
    entries = sa.table("entries", *map(sa.column, (*NAME, "copied_from")))
    marks = sa.table("sensitive_names", *map(sa.column, NAME), sa.column("revision", sa.BigInteger()))
    linked = defaultdict(set)
    copies = sa.select(entries).where(entries.c.copied_from.is_not(None)).distinct()
    for *name, copied_from in connection.execute(copies):
        target, source = tuple(name), tuple(copied_from.split("/")[1:])
        linked[target].add(source)
        linked[source].add(target)
    marked = {tuple(row) for row in connection.execute(sa.select(*marks.c[NAME]))}
    reached, frontier = set(marked), marked
    while frontier := {other for name in frontier for other in linked[name]} - reached:
        reached |= frontier
    rows = [dict(zip(NAME, name, strict=True), revision=NO_REVISION) for name in sorted(reached - marked)]
    if rows:
        connection.execute(sa.insert(marks), rows)
