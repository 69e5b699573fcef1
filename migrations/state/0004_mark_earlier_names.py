"""Mark as sensitive the names under which release 0.1.0 left a secret readable.

It followed copies only forwards, so it missed a secret's earlier names and their other copies. Nor did it
mark a temporary value that covered a secret. A migration has no keys to extend the audit chain with, so
these marks belong to no revision: theirs is later than any.
"""

from collections import defaultdict
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

NO_REVISION = 2**62
NAME = ("environment", "set_name", "variable")
PARENT_LINK = ("child", "parent")
TEMPORARY_SET = "temporary"

Name = tuple[str, str, str]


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
    for covered, override in _covered_names(connection):
        linked[covered].add(override)
    reached, frontier = set(marked), marked
    while frontier := {other for name in frontier for other in linked[name]} - reached:
        reached |= frontier
    rows = [dict(zip(NAME, name, strict=True), revision=NO_REVISION) for name in sorted(reached - marked)]
    if rows:
        connection.execute(sa.insert(marks), rows)


def _covered_names(connection: sa.Connection) -> Iterator[tuple[Name, Name]]:
    """Each name that a value in a set `temporary` may have covered, with that value's own name.

    That set applied to all modules, and beat the other sets of its environment and of any ancestor.
    """
    entries = sa.table("entries", *map(sa.column, NAME))
    parents = defaultdict(set)
    for child, parent in connection.execute(sa.select(sa.table("parents", *map(sa.column, PARENT_LINK)))):
        parents[child].add(parent)
    is_override = entries.c.set_name == TEMPORARY_SET
    overridden = entries.c.variable.in_(sa.select(entries.c.variable).where(is_override).correlate(None))
    holders = defaultdict(list)
    for environment, set_name, variable in connection.execute(
        sa.select(entries).where(overridden).distinct()
    ):
        holders[environment, variable].append((environment, set_name, variable))
    for environment, set_name, variable in connection.execute(
        sa.select(entries).where(is_override).distinct()
    ):
        lineage, frontier = {environment}, {environment}
        while frontier := {parent for child in frontier for parent in parents[child]} - lineage:
            lineage |= frontier
        for member in lineage:
            for covered in holders[member, variable]:
                yield covered, (environment, set_name, variable)
