"""Restoring runs into the installation that recorded them, which keeps the runs that it has."""

from sqlalchemy import Connection, insert, select, tuple_

from varstack.store.backup.taking import batches_of
from varstack.store.state.tables import run_inputs, run_pairs, runs

RUN_TABLES = (run_inputs, run_pairs, runs)


def add_missing_runs(target: Connection, source: Connection) -> None:
    """Add the backup's runs that the target lacks. An input that was purged from a kept run stays purged."""
    for table in RUN_TABLES:
        # Inputs go first, while their runs are still missing.
        own_key = [run_inputs.c.run] if table is run_inputs else list(table.primary_key)
        known_key = [runs.c.id] if table is run_inputs else own_key
        for batch in batches_of(source, table):
            keys = [tuple(row._asdict()[column.name] for column in own_key) for row in batch]
            known = set(map(tuple, target.execute(select(*known_key).where(tuple_(*known_key).in_(keys)))))
            if rows := [row._asdict() for row, key in zip(batch, keys, strict=True) if key not in known]:
                target.execute(insert(table), rows)
