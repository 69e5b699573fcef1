"""Pieces of queries over versioned rows, and the model's objects from those rows."""

from typing import Any

import msgspec
from sqlalchemy import BindParameter, ColumnElement, Select, Table, and_, select

from varstack.model.environments.environment import Environment, EnvironmentSettings
from varstack.model.modules.versions import ModuleVersion
from varstack.model.sets.entries import Entry, Purged, StoredName, decode_content
from varstack.model.stamps import Stamp
from varstack.store.database.connections import AnyRow
from varstack.store.database.times import from_micros
from varstack.store.state import tables
from varstack.store.store import Store

AnySelect = Select[*tuple[Any, ...]]


def alive(table: Table, revision: int | BindParameter[int]) -> ColumnElement[bool]:
    """Whether a row holds at this revision."""
    # "+ 0" keeps a planner off the index of `revision`, which would have it walk the whole history.
    return and_(table.c.until > revision, table.c.revision + 0 <= revision)


def stamped(table: Table) -> AnySelect:
    """The table's rows, with what `stamp_of` needs."""
    revisions = tables.revisions
    # Without "+ 0" a planner may reach a further table from `revisions`, and read a whole revision each time.
    return select(table, revisions.c.actor, revisions.c.at).join(
        revisions, revisions.c.revision == table.c.revision + 0
    )


def with_sealed(table: Table) -> AnySelect:
    """The table's stamped rows, with what `Store.unseal` needs."""
    sealed = tables.sealed
    return (
        stamped(table)
        .add_columns(sealed.c.key_id, sealed.c.wrapped_key, sealed.c.ciphertext)
        .join(sealed, and_(sealed.c.revision == table.c.revision, sealed.c.slot == table.c.slot))
    )


def stamp_of(row: AnyRow) -> Stamp:
    return Stamp(row.revision, row.actor, from_micros(row.at))


def environment_of(row: AnyRow) -> Environment:
    return Environment(row.name, msgspec.convert(row.settings, EnvironmentSettings), stamp_of(row))


def module_version_of(row: AnyRow) -> ModuleVersion:
    return ModuleVersion(row.module, row.version, stamp_of(row), row.path or "", row.dialect)


def stored_name_of(row: AnyRow) -> StoredName:
    return StoredName(row.environment, row.set_name, row.variable)


def entry_of(store: Store, row: AnyRow) -> Entry:
    purged = row.wrapped_key is None
    content = Purged() if purged else decode_content(store.unseal(row, entry_place(stored_name_of(row))))
    origin = StoredName(*row.copied_from.split("/")[1:]) if row.copied_from else None
    return Entry(
        content,
        stamp_of(row),
        row.description,
        row.merge,
        origin,
        row.file,
        from_micros(row.expires_at) if row.expires_at else None,
        row.promote is not False,
        row.original,
        row.renamed_from,
    )


def entry_place(name: StoredName) -> str:
    return "/".join(("entry", *name))


def module_place(version: ModuleVersion) -> str:
    return f"module/{version.module}/{version.version}"
