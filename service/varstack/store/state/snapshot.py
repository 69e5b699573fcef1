"""The stored state at one revision."""

import sys
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

import msgspec
from sqlalchemy import BigInteger, ColumnElement, bindparam, select

from varstack.caching import footprint
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.lazy import cached_property
from varstack.model.dependencies import RULES, DependencyKey, EnvironmentKey, ModuleKey, OutputsKey
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.outputs.outputs import StoredOutput
from varstack.model.refusals import Code, refusing
from varstack.model.rules.book import RuleBook, RuleGroup
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.expression_reads import ExpressionReads
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import StoredState
from varstack.scheduler import pause
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.state.cache_view import CacheView, Namespace
from varstack.store.state.incomplete_bundles import is_incomplete, load_incomplete
from varstack.store.state.journal import EnvironmentListKey, ExpressionReadsKey
from varstack.store.state.outputs import load_expression_reads, load_outputs
from varstack.store.state.records import RULE_FILES, SECRET_STORES
from varstack.store.state.rows import (
    AnySelect,
    alive,
    environment_of,
    module_place,
    module_version_of,
    stamped,
    with_sealed,
)
from varstack.store.state.set_loading import load_sets
from varstack.store.state.tables import (
    declarations,
    environments,
    module_versions,
    parents,
)
from varstack.store.store import Head, Store

V = TypeVar("V")
_REVISION = bindparam("revision", type_=BigInteger)
_NAMES: ColumnElement[str] = bindparam("names", expanding=True)
# Each name of a module that an environment uses, or that an earlier version declared.
_NAME_BYTES = 160
_RECORD_BYTES = 1500
# For each byte of an output's JSON, once it is read as a value.
_OUTPUT_BYTES = 20
_ENVIRONMENTS, _ALL_ENVIRONMENTS = Namespace[Environment](), Namespace[list[Environment]]()
_MODULE_VERSIONS, _EARLIER_NAMES = Namespace[ModuleVersion](), Namespace[frozenset[str]]()
_OUTPUTS, _EXPRESSION_READS = Namespace[dict[str, StoredOutput]](), Namespace[ExpressionReads]()
_RULES = Namespace[RuleBook]()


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
    .join(module_versions, module_versions.c.revision == declarations.c.revision)
    .where(module_versions.c.module == bindparam("module"), module_versions.c.revision < _REVISION)
    .where(declarations.c.module == module_versions.c.module)
    .distinct()
)
_DECLARERS = (
    select(declarations.c.variable, declarations.c.module)
    .where(declarations.c.variable.in_(_NAMES), declarations.c.revision + 0 <= _REVISION)
    .distinct()
)


class Snapshot(StoredState):
    """The stored state at one revision, loaded on demand. Sensitivity and purges are as of now.

    It belongs to one request, and isn't safe to share between threads. What it loads at the head is kept for
    later requests, until it changes.
    """

    # Where it is not simply a revision's state, the time as of which it leaves out what has ended.
    time: datetime | None = None

    def __init__(self, store: Store, head: Head, revision: int | None = None) -> None:
        self.store = store
        self.head = head
        self.revision = head.revision if revision is None else revision
        self._environments: dict[str, Environment | None] = {}
        self._families: dict[frozenset[str], list[Environment]] = {}
        self._sets: dict[str, Sequence[VariableSet]] = {}
        self._versions: dict[tuple[str, str], ModuleVersion | None] = {}
        self._declared_earlier: dict[ModuleVersion, frozenset[str]] = {}
        self._declarers: dict[str, frozenset[str]] = {}
        self._secret_stores: dict[str, SecretStore | None] = {}
        self._outputs: dict[tuple[str, str], dict[str, StoredOutput]] = {}
        self._expression_reads: ExpressionReads | None = None

    @cached_property
    def cache(self) -> CacheView:
        return CacheView(self.store, self.head)

    @property
    def is_present(self) -> bool:
        return self.revision == self.head.revision

    @property
    def when(self) -> str:
        return "" if self.is_present else f" at revision {self.revision}"

    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        if missing := [name for name in names if name not in self._environments]:
            self._environments |= {name: self._cached(_ENVIRONMENTS, name) for name in missing}
            self._environments_of(
                self.rows(_WITH_ANCESTORS, [name for name in missing if not self._environments[name]])
            )
        return {name: environment for name in names if (environment := self._environments[name])}

    def with_descendants(self, names: Collection[str]) -> list[Environment]:
        if (key := frozenset(names)) not in self._families:
            self._families[key] = self._environments_of(self.rows(_WITH_DESCENDANTS, names))
        return list(self._families[key])

    def all_environments(self, after: str = "") -> list[Environment]:
        """The environments after this name, by name."""
        if (everyone := self._cached(_ALL_ENVIRONMENTS, None)) is None:
            query = stamped(environments).where(alive(environments, self.revision))
            everyone = self._environments_of(self.store.database.rows(query))
            self._put(_ALL_ENVIRONMENTS, None, everyone, sum(map(_weight, everyone)), EnvironmentListKey())
        self._environments |= {environment.name: environment for environment in everyone}
        return [environment for environment in everyone if environment.name > after]

    def preload(self, family: Collection[Environment]) -> None:
        needed = {member.name for member in family}
        frontier = list(family)
        while parent_names := {name for member in frontier for name in member.settings.inherits} - needed:
            needed |= parent_names
            frontier = list(self.environments(parent_names).values())
        self.sets(needed)

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        if missing := [name for name in environments if name not in self._sets]:
            self._sets |= load_sets(self, missing)
        return {name: self._sets[name] for name in environments}

    def module_version(self, module: str, version: str) -> ModuleVersion | None:
        if (key := (module, version)) not in self._versions:
            self._versions[key] = self._cached(_MODULE_VERSIONS, key) or self._load_version(module, version)
        return self._versions[key]

    def files(self, version: ModuleVersion) -> dict[str, bytes]:
        row = self.store.database.rows(_FILES, {"module": version.module, "version": version.version})[0]
        return msgspec.msgpack.decode(self.store.unseal(row, module_place(version)), type=dict[str, bytes])

    def bundle(self, version: ModuleVersion) -> Bundle:
        return Bundle(
            self.files(version), path=version.path, dialect=Dialect(version.dialect or Dialect.TERRAFORM)
        )

    def module(self, version: ModuleVersion, dialect: Dialect | None = None) -> Module:
        """The loaded module. `dialect` beats the version's own."""
        dialect = Dialect(dialect or version.dialect or Dialect.TERRAFORM)
        cache, key = self.store.cache, module_key(version, dialect)
        module: Module | None = cache.get(key, None)
        if module is None:
            with cache.making(key):
                module = cache.get(key, None) or self._load_module(version, dialect)
        return module

    def declared_earlier(self, version: ModuleVersion, variables: Collection[str]) -> frozenset[str]:
        if (names := self._declared_earlier.get(version)) is None:
            if (names := self.cache.get(_EARLIER_NAMES, version)) is None:
                asked = {
                    "module": version.module,
                    "revision": version.stamp.revision,
                }
                names = frozenset(row.variable for row in self.store.database.rows(_DECLARED_EARLIER, asked))
                # One that is inline, or not saved yet, is the request's own.
                if version.stamp.revision <= self.head.revision:
                    self.cache.put(_EARLIER_NAMES, version, names, _NAME_BYTES * len(names))
            self._declared_earlier[version] = names
        return names.intersection(variables)

    def modules_declaring(self, variables: Collection[str]) -> Mapping[str, frozenset[str]]:
        if missing := [name for name in variables if name not in self._declarers]:
            declarers: dict[str, set[str]] = {name: set() for name in missing}
            for row in self.rows(_DECLARERS, missing):
                declarers[row.variable].add(row.module)
            self._declarers |= {name: frozenset(modules) for name, modules in declarers.items()}
        return {name: self._declarers[name] for name in variables}

    def outputs(self, environment: str, module: str) -> Mapping[str, StoredOutput]:
        if (pair := (environment, module)) not in self._outputs:
            if (outputs := self._cached(_OUTPUTS, pair)) is None:
                outputs = load_outputs(self.store, environment, module, self.revision)
                texts = (output.content for output in outputs.values() if isinstance(output.content, bytes))
                weight = _RECORD_BYTES * len(outputs) + _OUTPUT_BYTES * sum(map(len, texts))
                self._put(_OUTPUTS, pair, outputs, weight, OutputsKey(environment))
            self._outputs[pair] = outputs
        return self._outputs[pair]

    def expression_reads(self) -> ExpressionReads:
        if (reads := self._expression_reads or self._cached(_EXPRESSION_READS, None)) is None:
            reads = load_expression_reads(self.store, self.revision)
            weight = _NAME_BYTES * (len(reads.variables) + sum(map(len, reads.modules.values())))
            self._put(_EXPRESSION_READS, None, reads, weight, ExpressionReadsKey())
        self._expression_reads = reads
        return reads

    def rules(self) -> RuleBook:
        return self._rules

    @cached_property
    def _rules(self) -> RuleBook:
        if (book := self._cached(_RULES, None)) is None:
            # They passed the limits when they were saved. If a lower one stopped them here, no write could
            # mend them.
            limits = replace(
                self.store.limits,
                evaluation_steps=sys.maxsize,
                evaluation_bytes=sys.maxsize,
                nesting=max(self.store.limits.nesting, DEFAULT_LIMITS.nesting),
            )
            earlier = self.cache.last(_RULES, None) or RuleBook()
            groups = {
                record.name: earlier.groups[record.name]
                if record.name in earlier.groups and earlier.groups[record.name].stamp == record.stamp
                else RuleGroup.parse(record.settings, record.stamp, limits)
                for record in RULE_FILES.after(self)
            }
            book = self._put(_RULES, None, RuleBook(groups), footprint(groups), RULES)
        return book

    def secret_store(self, name: str) -> SecretStore | None:
        if name not in self._secret_stores:
            record = SECRET_STORES.get(self, name)
            self._secret_stores[name] = record.settings if record else None
        return self._secret_stores[name]

    def rows(self, query: AnySelect, names: Collection[str], **others: object) -> list[AnyRow]:
        """The rows of a query that takes `names` and `revision`."""
        return [
            row
            for batch in in_batches(names)
            for row in self.store.database.rows(query, {"names": batch, "revision": self.revision, **others})
        ]

    def _cached(self, namespace: Namespace[V], name: Hashable) -> V | None:
        return self.cache.get(namespace, name) if self.is_present else None

    def _put(self, namespace: Namespace[V], name: Hashable, value: V, weight: int, key: DependencyKey) -> V:
        return self.cache.put(namespace, name, value, weight, [key]) if self.is_present else value

    def _environments_of(self, rows: Sequence[AnyRow]) -> list[Environment]:
        by_name = {row.name: self._environment(row) for row in rows}
        self._environments |= by_name
        return [by_name[name] for name in sorted(by_name)]

    def _environment(self, row: AnyRow) -> Environment:
        pause()
        if known := self._environments.get(row.name) or self._cached(_ENVIRONMENTS, row.name):
            return known
        environment = environment_of(row)
        return self._put(_ENVIRONMENTS, row.name, environment, _weight(environment), EnvironmentKey(row.name))

    def _load_version(self, module: str, version: str) -> ModuleVersion | None:
        asked = {"module": module, "version": version, "revision": self.revision}
        if (row := self.store.database.first(_LATEST if version == LATEST else _PINNED, asked)) is None:
            return None
        key = (module, version)
        return self._put(_MODULE_VERSIONS, key, module_version_of(row), _RECORD_BYTES, ModuleKey(module))

    def _load_module(self, version: ModuleVersion, dialect: Dialect) -> Module:
        bundle, cache = self.bundle(version), self.store.cache
        # A version that loaded when it was uploaded can fail now, if a limit was lowered since.
        with refusing(Code.INVALID_MODULE):
            if is_incomplete(version, bundle):
                module = load_incomplete(bundle, self.store.limits, dialect)
            else:
                module = load_module(bundle.files, self.store.limits, path=bundle.path, dialect=dialect)
        cache.put(module_key(version, dialect), module, footprint(module), None)
        return module


def module_key(version: ModuleVersion, dialect: Dialect) -> Hashable:
    """A module's key in the store's cache. A version never changes, so it outlives every generation."""
    return version, dialect


def _weight(environment: Environment) -> int:
    settings = environment.settings
    return (
        _RECORD_BYTES
        + len(settings.description)
        + _NAME_BYTES * (len(settings.uses) + len(settings.supplied))
    )
