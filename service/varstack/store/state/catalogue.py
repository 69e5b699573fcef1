"""Look-ups across all modules or all sets: by variable name, or for a listing."""

from collections.abc import Collection

import msgspec
from sqlalchemy import BigInteger, ColumnElement, bindparam, func, or_, select, tuple_

from varstack.model.modules.versions import Declared, ModuleVersion
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings
from varstack.store.database.connections import in_batches
from varstack.store.state.rows import (
    AnySelect,
    alive,
    entry_place,
    module_version_of,
    stamped,
    stored_name_of,
)
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import (
    declarations,
    entries,
    module_versions,
    sensitive_names,
    sets,
)

# Every write runs these, and building a query takes longer than running it.
_DECLARING = (
    select(declarations)
    .where(declarations.c.variable.in_(bindparam("names", expanding=True)))
    .where(declarations.c.revision + 0 <= bindparam("revision", type_=BigInteger))
    .order_by(declarations.c.variable, declarations.c.revision)
)
_DECLARING_SECRET = _DECLARING.where(or_(declarations.c.sensitive, declarations.c.ephemeral))


def latest_versions(snapshot: Snapshot, after: str = "") -> list[ModuleVersion]:
    """Each module's latest version, by the module's name."""
    versions = module_versions
    newest = (
        select(versions.c.module, func.max(versions.c.revision))
        .where(versions.c.revision <= snapshot.revision, versions.c.module > after)
        .group_by(versions.c.module)
        .correlate(None)
    )
    query = (
        stamped(versions)
        .where(tuple_(versions.c.module, versions.c.revision).in_(newest))
        .order_by(versions.c.module)
    )
    return [module_version_of(row) for row in snapshot.store.database.rows(query)]


def latest_variables(snapshot: Snapshot) -> dict[str, set[str]]:
    """The names that each module's latest version declares."""
    latest = latest_versions(snapshot)
    by_module: dict[str, set[str]] = {version.module: set() for version in latest}
    versions = {(version.module, version.version) for version in latest}
    for batch in in_batches({version.stamp.revision for version in latest}):
        for row in snapshot.store.database.rows(
            select(declarations).where(declarations.c.revision.in_(batch))
        ):
            if (row.module, row.version) in versions:
                by_module[row.module].add(row.variable)
    return by_module


def versions_of(snapshot: Snapshot, module: str, before: int | None, limit: int) -> list[ModuleVersion]:
    """A module's versions, newest first."""
    last = snapshot.revision if before is None else min(snapshot.revision, before - 1)
    versions = module_versions
    query = stamped(versions).where(versions.c.module == module, versions.c.revision <= last)
    rows = snapshot.store.database.rows(query.order_by(versions.c.revision.desc()).limit(limit))
    return [module_version_of(row) for row in rows]


def declaring(snapshot: Snapshot, variables: Collection[str]) -> list[Declared]:
    """Every declaration of these names, in any version of any module, oldest first for each name."""
    return _declarations(snapshot, _DECLARING, variables)


def declaring_secret(snapshot: Snapshot, variables: Collection[str]) -> list[Declared]:
    """Those of `declaring` that are sensitive or ephemeral."""
    return _declarations(snapshot, _DECLARING_SECRET, variables)


def variable_names(snapshot: Snapshot, environments: Collection[str]) -> list[str]:
    """Every name that a module ever declared, or that a set of these environments holds."""
    database = snapshot.store.database
    names = {row.variable for row in database.rows(select(declarations.c.variable).distinct())}
    stored = select(entries.c.variable).distinct().where(alive(entries, snapshot.revision))
    for batch in in_batches(environments):
        names |= {row.variable for row in database.rows(stored.where(entries.c.environment.in_(batch)))}
    return sorted(names)


def stored_now(snapshot: Snapshot, variables: Collection[str]) -> list[StoredName]:
    return _stored(snapshot, entries.c.variable, variables, alive(entries, snapshot.revision))


def stored_ever(snapshot: Snapshot, variables: Collection[str]) -> list[StoredName]:
    return _stored(snapshot, entries.c.variable, variables)


def copies_of(snapshot: Snapshot, names: Collection[StoredName]) -> list[StoredName]:
    return _stored(snapshot, entries.c.copied_from, [entry_place(name) for name in names])


def names_ever_in(snapshot: Snapshot, environment: str, set_name: str) -> set[str]:
    query = select(entries.c.variable).where(
        entries.c.environment == environment, entries.c.set_name == set_name
    )
    return {row.variable for row in snapshot.store.database.rows(query.distinct())}


def already_sensitive(snapshot: Snapshot, environments: Collection[str]) -> set[StoredName]:
    return {
        stored_name_of(row)
        for batch in in_batches(environments)
        for row in snapshot.store.database.rows(
            select(sensitive_names).where(sensitive_names.c.environment.in_(batch))
        )
    }


def last_settings(snapshot: Snapshot, environments: Collection[str]) -> dict[tuple[str, str], SetSettings]:
    """The settings of each set that these environments have, or had when it was deleted."""
    by_place = {}
    for batch in in_batches(environments):
        place = (sets.c.environment, sets.c.name)
        last = select(*place, func.max(sets.c.revision)).where(sets.c.environment.in_(batch)).group_by(*place)
        query = select(sets).where(tuple_(*place, sets.c.revision).in_(last.correlate(None)))
        for row in snapshot.store.database.rows(query):
            by_place[row.environment, row.name] = msgspec.convert(row.settings, SetSettings)
    return by_place


def _declarations(snapshot: Snapshot, query: AnySelect, variables: Collection[str]) -> list[Declared]:
    return [
        Declared(row.module, row.version, row.variable, row.sensitive, row.ephemeral)
        for row in snapshot.rows(query, variables)
    ]


def _stored(
    snapshot: Snapshot, column: ColumnElement[str], values: Collection[str], *conditions: ColumnElement[bool]
) -> list[StoredName]:
    query = (
        select(entries.c.environment, entries.c.set_name, entries.c.variable).distinct().where(*conditions)
    )
    return sorted(
        stored_name_of(row)
        for batch in in_batches(values)
        for row in snapshot.store.database.rows(query.where(column.in_(batch)))
    )


def set_names(snapshot: Snapshot, owners: Collection[str]) -> list[str]:
    """The sets' names, as `environment/name`, without loading their entries."""
    query = select(sets.c.environment, sets.c.name).where(alive(sets, snapshot.revision))
    return sorted(
        f"{row.environment}/{row.name}"
        for batch in in_batches(owners)
        for row in snapshot.store.database.rows(query.where(sets.c.environment.in_(batch)))
    )
