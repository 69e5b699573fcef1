"""Bringing a database's tables up to this release."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, func, select

from varstack.resources import shipped
from varstack.settings import SetupError
from varstack.store import read_tables, tables

# Each has its own folder of migrations, because with SQLite each has its own file.
SCHEMAS = {"state": tables.metadata, "reads": read_tables.metadata}
# Any number will do, as long as every replica takes the same advisory lock.
_MIGRATION_LOCK = int.from_bytes(b"varstack")


def configuration(connection: Connection, schema: str) -> Config:
    folder = shipped("migrations")
    config = Config(attributes={"connection": connection, "schema": schema, "metadata": SCHEMAS[schema]})
    config.set_main_option("path_separator", "newline")
    for option, path in (("script_location", folder), ("version_locations", folder / schema)):
        config.set_main_option(option, str(path).replace("%", "%%"))
    return config


def migrate(connection: Connection, schema: str) -> None:
    """Run in a transaction. Until that ends, other processes that start wait here."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
    try:
        command.upgrade(configuration(connection, schema), "head")
    except CommandError as failure:
        raise SetupError(
            f"The database was last used by a newer varstack. Upgrade this one. ({failure})"
        ) from None
