"""The version of the tables, by which a running replica stops once a newer release has migrated them.

The version of the tables is one more column of the queries that read and lock the head, so checking it
takes no round trip.
"""

import logging
from functools import cache
from pathlib import Path

from alembic.script import ScriptDirectory
from sqlalchemy import TableClause, column, select, table

from varstack.resources import shipped
from varstack.store.database.connections import UnavailableError

log = logging.getLogger(__name__)


def migrations_folder() -> Path:
    return shipped("migrations")


def known_versions(schema: str) -> tuple[str, ...]:
    """The migrations that this release has, newest first."""
    return _versions_in(migrations_folder(), schema)


def version_table(schema: str) -> TableClause:
    """Alembic's table, whose one row names the last migration that ran."""
    return table(f"{schema}_version", column("version_num"))


@cache
def _versions_in(folder: Path, schema: str) -> tuple[str, ...]:
    scripts = ScriptDirectory(folder, version_locations=[folder / schema])
    return tuple(script.revision for script in scripts.walk_revisions())


TABLES_VERSION = select(version_table("state")).scalar_subquery().label("tables_version")


def require_own_tables(version: str) -> None:
    """Raises UnavailableError unless `version` is the one that this release migrates to."""
    if version != (own := known_versions("state")[0]):
        cause = (
            f"The database's tables are now at {version}, and this varstack's at {own}, so it has stopped "
            "answering. Replace it with the release that the other replicas run."
        )
        log.error(cause)
        raise UnavailableError(cause)
