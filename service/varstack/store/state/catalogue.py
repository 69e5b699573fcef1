"""Look-ups across all modules or all sets: by variable name, or for a listing."""

from collections.abc import Collection

import msgspec
from sqlalchemy import BigInteger, ColumnElement, bindparam, func, or_, select, tuple_

from varstack.model.drafting.catalogue import Catalogue
from varstack.model.modules.versions import Declared, ModuleVersion
from varstack.model.repositories.records import Repositories
from varstack.model.sets.copy_links import CopyLink, StoredVersion
from varstack.model.sets.entries import StoredName
from varstack.model.sets.variable_set import SetSettings
from varstack.store.database.connections import in_batches
from varstack.store.state import copy_links, history, proposals
from varstack.store.state.outputs import outputs_ever
from varstack.store.state.rows import (
    AnySelect,
    alive,
    entry_place,
    module_version_of,
    stamped,
    stored_name_of,
)
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.syncs import all_repositories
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


def already_sensitive(snapshot: Snapshot, environments: Collection[str]) -> set[StoredName]:
    return {
        stored_name_of(row)
        for batch in in_batches(environments)
        for row in snapshot.store.database.rows(
            select(sensitive_names).where(sensitive_names.c.environment.in_(batch))
        )
    }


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


_FROM_FILES = (
    select(entries.c.variable)
    .where(entries.c.variable.in_(bindparam("names", expanding=True)), entries.c.file.is_not(None))
    .where(alive(entries, bindparam("revision", type_=BigInteger)))
    .distinct()
)


class StoredCatalogue(Catalogue):
    """The look-ups that drafting makes, answered from the database."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def declaring(self, variables: Collection[str]) -> list[Declared]:
        return declaring(self._snapshot, variables)

    def declaring_secret(self, variables: Collection[str]) -> list[Declared]:
        return declaring_secret(self._snapshot, variables)

    def latest_variables(self) -> dict[str, set[str]]:
        latest = latest_versions(self._snapshot)
        by_module: dict[str, set[str]] = {version.module: set() for version in latest}
        versions = {(version.module, version.version) for version in latest}
        for batch in in_batches({version.stamp.revision for version in latest}):
            for row in self._snapshot.store.database.rows(
                select(declarations).where(declarations.c.revision.in_(batch))
            ):
                if (row.module, row.version) in versions:
                    by_module[row.module].add(row.variable)
        return by_module

    def stored_ever(self, variables: Collection[str]) -> list[StoredName]:
        return _stored(self._snapshot, entries.c.variable, variables)

    def copies_of(self, names: Collection[StoredName]) -> list[StoredName]:
        return _stored(self._snapshot, entries.c.copied_from, [entry_place(name) for name in names])

    def sources_of(self, names: Collection[StoredName]) -> set[tuple[StoredName, bool]]:
        return copy_links.sources_of(self._snapshot, names)

    def links_around(self, names: Collection[StoredName]) -> list[CopyLink]:
        return copy_links.links_around(self._snapshot, names)

    def stored_versions(self, names: Collection[StoredName]) -> list[StoredVersion]:
        return copy_links.stored_versions(self._snapshot, names)

    def names_ever_in(self, environment: str, set_name: str) -> set[str]:
        query = select(entries.c.variable).where(
            entries.c.environment == environment, entries.c.set_name == set_name
        )
        return {row.variable for row in self._snapshot.store.database.rows(query.distinct())}

    def names_proposed_for(self, environment: str, set_name: str) -> set[str]:
        return proposals.names_proposed_for(self._snapshot.store, environment, set_name)

    def sets_ever_in(self, environment: str) -> set[str]:
        query = select(sets.c.name).where(sets.c.environment == environment).distinct()
        return {row.name for row in self._snapshot.store.database.rows(query)}

    def already_sensitive(self, environments: Collection[str]) -> set[StoredName]:
        return already_sensitive(self._snapshot, environments)

    def last_settings(self, environments: Collection[str]) -> dict[tuple[str, str], SetSettings]:
        by_place = {}
        for batch in in_batches(environments):
            place = (sets.c.environment, sets.c.name)
            last = (
                select(*place, func.max(sets.c.revision))
                .where(sets.c.environment.in_(batch))
                .group_by(*place)
            )
            query = select(sets).where(tuple_(*place, sets.c.revision).in_(last.correlate(None)))
            for row in self._snapshot.store.database.rows(query):
                by_place[row.environment, row.name] = msgspec.convert(row.settings, SetSettings)
        return by_place

    def repositories(self) -> Repositories:
        return all_repositories(self._snapshot.store)

    def names_from_files(self, variables: Collection[str]) -> set[str]:
        return {row.variable for row in self._snapshot.rows(_FROM_FILES, variables)}

    def outputs_ever(self, environment: str, module: str) -> dict[str, bool]:
        return outputs_ever(self._snapshot.store, environment, module)

    def last_revision_with(self, environment: str) -> int | None:
        return history.last_revision_with(self._snapshot.store, environment)
