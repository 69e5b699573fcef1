"""Alembic's entry point. `store/migrating.py` gives the connection, already in a transaction."""

from alembic import context

given = context.config.attributes
context.configure(
    connection=given["connection"],
    target_metadata=given["metadata"],
    version_table=f"{given['schema']}_version",
    render_as_batch=True,
)
context.run_migrations()
