"""Stopping a running replica once a newer release has migrated the tables.

The version of the tables is one more column of the queries that read and lock the head, so checking it
takes no round trip.
"""

import logging

from sqlalchemy import select

from varstack.store.database.connections import UnavailableError
from varstack.store.database.migrating import known_versions, version_table
from varstack.store.state import tables

log = logging.getLogger(__name__)

TABLES_VERSION = select(version_table("state")).scalar_subquery().label("tables_version")
HEAD_ROW = select(tables.head, TABLES_VERSION)


def require_own_tables(version: str) -> None:
    """Raises UnavailableError unless `version` is the one that this release migrates to."""
    if version != (own := known_versions("state")[0]):
        cause = (
            f"The database's tables are now at {version}, and this varstack's at {own}, so it has stopped "
            "answering. Replace it with the release that the other replicas run."
        )
        log.error(cause)
        raise UnavailableError(cause)
