"""Bringing a database's tables up to this release."""

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, func, inspect, select

from varstack.settings import SetupError
from varstack.store.database.fence import known_versions, migrations_folder, version_table
from varstack.store.read_log import read_tables
from varstack.store.state import tables

# Each has its own folder of migrations, because with SQLite each has its own file.
SCHEMAS = {"state": tables.metadata, "reads": read_tables.metadata}
# Any number will do, as long as every replica takes the same advisory lock.
_MIGRATION_LOCK = int.from_bytes(b"varstack")


def _configuration(connection: Connection, schema: str) -> Config:
    folder = migrations_folder()
    config = Config(attributes={"connection": connection, "schema": schema, "metadata": SCHEMAS[schema]})
    config.set_main_option("path_separator", "newline")
    for option, path in (("script_location", folder), ("version_locations", folder / schema)):
        config.set_main_option(option, str(path).replace("%", "%%"))
    return config


def migrate(connection: Connection, schema: str, version: str = "head") -> None:
    """Migrate, inside the caller's transaction. Until that ends, other processes that start wait here."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    if (current := _version_of(connection, schema)) not in (None, *known_versions(schema)):
        raise SetupError(
            f"The database was last used by a newer varstack (its tables are at {current}). Upgrade this one."
        )
    if current == known_versions(schema)[0]:
        return
    if current and schema == "state" and connection.dialect.name == "postgresql":
        # Running replicas finish the writes that they have begun, and their next ones see the new version.
        # This mode lets reads through, which those writes may need.
        connection.exec_driver_sql("LOCK TABLE head IN EXCLUSIVE MODE")
    command.upgrade(_configuration(connection, schema), version)


def require_current(connection: Connection, schema: str) -> str:
    """The version of the tables, which must be this release's."""
    current, newest = _version_of(connection, schema), known_versions(schema)[0]
    if current != newest:
        raise SetupError(
            f"The database's tables are at {current}, and this varstack's at {newest}. "
            "Use the same release as the service."
        )
    return newest


def _version_of(connection: Connection, schema: str) -> str | None:
    versions = version_table(schema)
    return connection.scalar(select(versions)) if inspect(connection).has_table(versions.name) else None
