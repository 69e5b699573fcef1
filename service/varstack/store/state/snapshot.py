"""The stored state at one revision."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import msgspec
from sqlalchemy import BigInteger, ColumnElement, bindparam, select

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.refusals import Code, refusing
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.entries import Entry
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.model.state import State
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.state.records import SECRET_STORES
from varstack.store.state.rows import (
    AnySelect,
    alive,
    entry_of,
    environment_of,
    module_place,
    module_version_of,
    stamp_of,
    stamped,
    with_sealed,
)
from varstack.store.state.tables import (
    declarations,
    entries,
    environments,
    module_versions,
    parents,
    sensitive_names,
    sets,
)
from varstack.store.store import Head, Store

_REVISION = bindparam("revision", type_=BigInteger)
_NAMES: ColumnElement[str] = bindparam("names", expanding=True)
# What an entry costs in memory beyond its text.
_ENTRY_OVERHEAD = 200


def _relatives(near: str, far: str) -> AnySelect:
    """The environments `names`, and all that are reached from them along `parents`."""
    start = select(environments.c.name).where(environments.c.name.in_(_NAMES), alive(environments, _REVISION))
    reached = start.cte("reached", recursive=True)
    step = (
        select(parents.c[far])
        .join(reached, parents.c[near] == reached.c.name)
        .where(alive(parents, _REVISION))
    )
    everyone = select(reached.union(step).c.name)
    return stamped(environments).where(environments.c.name.in_(everyone), alive(environments, _REVISION))


_WITH_ANCESTORS = _relatives("child", "parent")
_WITH_DESCENDANTS = _relatives("parent", "child")
_SETS = stamped(sets).where(sets.c.environment.in_(_NAMES), alive(sets, _REVISION)).order_by(sets.c.name)
_SENSITIVE = select(sensitive_names).where(sensitive_names.c.environment.in_(_NAMES))
_ENTRIES = with_sealed(entries).where(
    entries.c.environment.in_(_NAMES),
    entries.c.set_name.concat("").in_(bindparam("sets", expanding=True)),
    alive(entries, _REVISION),
)
_VERSIONS = stamped(module_versions).where(
    module_versions.c.module == bindparam("module"), module_versions.c.revision <= _REVISION
)
_LATEST = _VERSIONS.order_by(module_versions.c.revision.desc()).limit(1)
_PINNED = _VERSIONS.where(module_versions.c.version == bindparam("version"))
_FILES = with_sealed(module_versions).where(
    module_versions.c.module == bindparam("module"), module_versions.c.version == bindparam("version")
)
_DECLARED_EARLIER = (
    select(declarations.c.variable)
    .where(declarations.c.variable.in_(_NAMES), declarations.c.module == bindparam("module"))
    .where(declarations.c.revision + 0 < _REVISION)
    .distinct()
)
_DECLARERS = (
    select(declarations.c.variable, declarations.c.module)
    .where(declarations.c.variable.in_(_NAMES), declarations.c.revision + 0 <= _REVISION)
    .distinct()
)


class Snapshot(State):
    """Loads what it is asked, once. Sensitivity and purges are as of now, whatever the revision.

    It belongs to one request, and isn't safe to share between threads.
    """

    def __init__(self, store: Store, head: Head, revision: int | None = None) -> None:
        self.store = store
        self.head = head
        self.revision = head.revision if revision is None else revision
        self._environments: dict[str, Environment | None] = {}
        self._sets: dict[str, list[VariableSet]] = {}
        self._versions: dict[tuple[str, str], ModuleVersion | None] = {}
        self._declared_earlier: dict[ModuleVersion, dict[str, bool]] = {}
        self._declarers: dict[str, frozenset[str]] = {}
        self._secret_stores: dict[str, SecretStore | None] = {}

    @property
    def when(self) -> str:
        return "" if self.revision == self.head.revision else f" at revision {self.revision}"

    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        if missing := [name for name in names if name not in self._environments]:
            self._environments |= dict.fromkeys(missing)
            self._remember(self._rows(_WITH_ANCESTORS, missing))
        return {name: found for name in names if (found := self._environments[name])}

    def with_descendants(self, names: Collection[str]) -> list[Environment]:
        return self._remember(self._rows(_WITH_DESCENDANTS, names))

    def all_environments(self, after: str = "") -> list[Environment]:
        """By name."""
        query = stamped(environments).where(alive(environments, self.revision), environments.c.name > after)
        return self._remember(self.store.database.rows(query))

    def preload(self, family: Collection[Environment]) -> None:
        """Fetch at once all that resolving in these environments will ask for."""
        needed = {member.name for member in family}
        frontier = list(family)
        while parent_names := {name for member in frontier for name in member.settings.inherits} - needed:
            needed |= parent_names
            frontier = list(self.environments(parent_names).values())
        self.sets(needed)

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        if missing := [name for name in environments if name not in self._sets]:
            loaded = self._load_sets(missing)
            self._sets |= {name: [] for name in missing}
            for found in loaded:
                self._sets[found.environment].append(found)
        return {name: self._sets[name] for name in environments}

    def module_version(self, module: str, version: str) -> ModuleVersion | None:
        if (module, version) not in self._versions:
            asked = {"module": module, "version": version, "revision": self.revision}
            row = self.store.database.first(_LATEST if version == LATEST else _PINNED, asked)
            self._versions[module, version] = module_version_of(row) if row else None
        return self._versions[module, version]

    def files(self, version: ModuleVersion) -> dict[str, bytes]:
        row = self.store.database.rows(_FILES, {"module": version.module, "version": version.version})[0]
        return msgspec.msgpack.decode(self.store.unseal(row, module_place(version)), type=dict[str, bytes])

    def bundle(self, version: ModuleVersion) -> Bundle:
        bundle = Bundle(
            self.files(version), path=version.path, dialect=Dialect(version.dialect or Dialect.TERRAFORM)
        )
        return bundle if version.dialect else bundle.as_partial()

    def module(self, version: ModuleVersion, dialect: Dialect | None = None) -> Module:
        """`dialect` beats the version's own."""
        dialect = Dialect(dialect or version.dialect or Dialect.TERRAFORM)
        if cached := self.store.modules.get((version, dialect)):
            return cached
        bundle = self.bundle(version)
        # A version that loaded when it was uploaded can fail now, if a limit was lowered since.
        with refusing(Code.INVALID_MODULE):
            module = load_module(bundle.files, self.store.limits, path=bundle.path, dialect=dialect)
        weight = min(sum(map(len, bundle.files.values())), self.store.modules.capacity // 4)
        return self.store.modules.put((version, dialect), module, weight)

    def declared_earlier(self, version: ModuleVersion, variables: Collection[str]) -> frozenset[str]:
        known = self._declared_earlier.setdefault(version, {})
        if missing := [name for name in variables if name not in known]:
            rows = self._rows(
                _DECLARED_EARLIER, missing, module=version.module, revision=version.stamp.revision
            )
            known |= dict.fromkeys(missing, False) | {row.variable: True for row in rows}
        return frozenset(name for name in variables if known[name])

    def modules_declaring(self, variables: Collection[str]) -> Mapping[str, frozenset[str]]:
        if missing := [name for name in variables if name not in self._declarers]:
            found: dict[str, set[str]] = {name: set() for name in missing}
            for row in self._rows(_DECLARERS, missing):
                found[row.variable].add(row.module)
            self._declarers |= {name: frozenset(modules) for name, modules in found.items()}
        return {name: self._declarers[name] for name in variables}

    def secret_store(self, name: str) -> SecretStore | None:
        if name not in self._secret_stores:
            record = SECRET_STORES.get(self, name)
            self._secret_stores[name] = record.settings if record else None
        return self._secret_stores[name]

    def _rows(self, query: AnySelect, names: Collection[str], **others: object) -> list[AnyRow]:
        return [
            row
            for batch in in_batches(names)
            for row in self.store.database.rows(query, {"names": batch, "revision": self.revision, **others})
        ]

    def _remember(self, rows: Sequence[AnyRow]) -> list[Environment]:
        found = {row.name: self._environments.get(row.name) or environment_of(row) for row in rows}
        self._environments |= found
        return [found[name] for name in sorted(found)]

    def _load_sets(self, owners: list[str]) -> list[VariableSet]:
        rows = {(row.environment, row.name): row for row in self._rows(_SETS, owners)}
        marked: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for mark in self._rows(_SENSITIVE, owners):
            marked[mark.environment, mark.set_name].add(mark.variable)
        found = {}
        for place, row in rows.items():
            cached = self.store.sets.get((*place, row.revision), self.head.last_purge)
            if cached and cached.sensitive == marked[place]:
                found[place] = cached
        stale = {place: row for place, row in rows.items() if place not in found}
        for place, held in self._entry_rows(stale).items():
            found[place] = self._build_set(rows[place], held, frozenset(marked[place]))
        return [found[place] for place in rows]

    def _entry_rows(self, places: Collection[tuple[str, str]]) -> dict[tuple[str, str], list[AnyRow]]:
        held: dict[tuple[str, str], list[AnyRow]] = {place: [] for place in places}
        for set_names in in_batches({name for _, name in places}):
            for row in self._rows(_ENTRIES, {owner for owner, _ in places}, sets=set_names):
                held.get((row.environment, row.set_name), []).append(row)
        return held

    def _build_set(self, row: AnyRow, held: list[AnyRow], sensitive: frozenset[str]) -> VariableSet:
        by_name: dict[str, Entry] = {
            entry.variable: entry_of(self.store, entry)
            for entry in sorted(held, key=lambda entry: entry.variable)
        }
        settings = msgspec.convert(row.settings, SetSettings)
        built = VariableSet(row.environment, row.name, settings, by_name, sensitive, stamp_of(row))
        weight = _ENTRY_OVERHEAD + sum(len(entry.ciphertext) + _ENTRY_OVERHEAD for entry in held)
        return self.store.sets.put(
            (row.environment, row.name, row.revision), built, weight, self.head.last_purge
        )
