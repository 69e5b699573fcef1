"""The journal: it reads the head, and the dependency keys that have changed since this process last did.

That is how a cache outlives a write: each item names the keys that it depends on, and is good as long as
none of them has changed. No replica tells another anything.
"""

import json
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    CompoundSelect,
    Text,
    bindparam,
    cast,
    literal_column,
    null,
    or_,
    select,
    union_all,
)

from varstack.caching import Cache
from varstack.model.audit.events import Action
from varstack.model.dependencies import (
    DECLARATIONS,
    RULES,
    SECRET_STORES,
    DependencyKey,
    EnvironmentKey,
    ModuleKey,
    OutputsKey,
    set_keys,
)
from varstack.model.names import EVERYTHING
from varstack.model.rules.book import RULES_KIND
from varstack.model.secrets.stores import SECRET_STORE_KIND
from varstack.store.database.batching import Batcher
from varstack.store.database.connections import Database
from varstack.store.database.direct import DirectConnection, Statement
from varstack.store.database.fence import TABLES_VERSION, require_own_tables
from varstack.store.state import tables

# Past these, it is cheaper to forget everything.
MOST_REVISIONS = 1000
MOST_KEYS = 50_000
_EVERYTHING, _KNOWN = "everything", "known"


class Head(NamedTuple):
    """The newest revision. `next_expiry` is in microseconds since the epoch."""

    revision: int
    last_purge: int
    next_expiry: int | None = None


class TokenKey(DependencyKey, frozen=True):
    """A token, by its hash."""

    hashed: str


class SetListKey(DependencyKey, frozen=True):
    """Any of an environment's sets."""

    environment: str


class EnvironmentListKey(DependencyKey, frozen=True):
    """Any environment's settings."""


class ExpressionReadsKey(DependencyKey, frozen=True):
    """What the expressions have ever read."""


def _changes() -> CompoundSelect[Any]:
    """Rows of a kind, a revision, a name and a set's settings."""
    after, until = bindparam("after", type_=BigInteger), bindparam("until", type_=BigInteger)

    def rows(kind: str, when: ColumnElement[int], name: Any, *conditions: Any, settings: Any = None) -> Any:
        columns = (when, cast(name, Text), cast(null() if settings is None else settings, Text))
        return select(literal_column(f"'{kind}'"), *columns).where(when > after, when <= until, *conditions)

    environments, sets, marks = tables.environments.c, tables.sets.c, tables.sensitive_names.c
    audit, revisions, records = tables.audit.c, tables.revisions.c, tables.records.c
    outputs, versions, readers = tables.outputs.c, tables.module_versions.c, tables.read_modules.c
    is_store = records.kind == literal_column(f"'{SECRET_STORE_KIND}'")
    is_rules = records.kind == literal_column(f"'{RULES_KIND}'")
    sweeping = (Action.DATABASE_RESTORE, Action.KEYS_ROTATE)
    is_sweeping = or_(*(audit.action == literal_column(f"'{action.value}'") for action in sweeping))
    return union_all(
        *(
            rows("environment", when, environments.name)
            for when in (environments.revision, environments.until)
        ),
        *(
            rows("sets", when, sets.environment, settings=sets.settings)
            for when in (sets.revision, sets.until)
        ),
        rows("sets", marks.revision, marks.environment),
        rows("module", versions.revision, versions.module),
        *(rows("outputs", when, outputs.environment) for when in (outputs.revision, outputs.until)),
        rows("outputs", versions.revision, readers.environment, readers.module == versions.module),
        rows("read_variable", tables.read_variables.c.revision, null()),
        rows("read_module", readers.revision, null()),
        rows("token", tables.tokens.c.until, tables.tokens.c.hash),
        *(rows("secret_store", when, null(), is_store) for when in (records.revision, records.until)),
        *(rows("rules", when, null(), is_rules) for when in (records.revision, records.until)),
        rows(_EVERYTHING, audit.revision, null(), is_sweeping),
        select(literal_column(f"'{_KNOWN}'"), revisions.at, null(), null()).where(
            revisions.revision == after
        ),
    )


HEAD_ROW = select(tables.head, TABLES_VERSION)
_HEAD = select(*tables.head.c["revision", "last_purge_revision", "next_expiry", "at"], TABLES_VERSION)
_CHANGES = _changes()


class Journal:
    """Tracks every change after the revision at which its `generation` began, up to `revision`."""

    def __init__(self, database: Database, cache: Cache[Hashable, Any]) -> None:
        self.revision = -1
        self._database, self._cache = database, cache
        self._line = DirectConnection(database)
        self._head, self._changes = Statement(database, _HEAD), Statement(database, _CHANGES)
        self._reads: Batcher[None, Head] = Batcher(self._read)
        self._last: tuple[int, ...] = ()
        # The generation, its first revision, and when each key last changed. They are replaced as one.
        self._generation: tuple[int, int, dict[DependencyKey, int]] = (0, 0, {})

    def head(self) -> Head:
        return self._reads.submit(None)

    def generation_of(self, head: Head) -> int:
        """The cache's generation for a request that sees this head. If that is too old, one that misses."""
        if head.revision > self.revision:
            self.head()
        generation, first, _ = self._generation
        return generation if first <= head.revision <= self.revision else -1

    def unchanged(self, keys: Iterable[DependencyKey], since: int, generation: int) -> bool:
        current, _, changed = self._generation
        for key in keys:
            if changed.get(key, 0) > since:
                return False
        return current == generation

    def changed_since(self, revision: int, head: Head) -> set[DependencyKey] | None:
        """The keys of answers that changed after the revision, up to the head. None if any may have."""
        rows = self._database.rows(_CHANGES, {"after": revision, "until": head.revision})
        if head.last_purge > revision or any(row[0] == _EVERYTHING for row in rows):
            return None
        return {key for kind, _, name, settings in rows for key in _answer_keys(kind, name, settings)}

    def _read(self, _: object) -> Head:
        row = tuple(self._line.rows(self._head)[0])
        if row != self._last:
            require_own_tables(row[-1])
            if not self._follow(row[0], row[1]):
                generation = self._generation[0] + 1
                self._generation = (generation, row[0], {})
                self._cache.begin(generation)
            self.revision, self._last = row[0], row
        return Head(*row[:3])

    def _follow(self, revision: int, last_purge: int) -> bool:
        """Note the changes. False if nothing that is kept can be trusted, or may stay in memory."""
        changed = self._generation[2]
        if not (
            self._last and last_purge == self._last[1] and 0 < revision - self.revision <= MOST_REVISIONS
        ):
            return False
        # A failover can lose revisions, whose numbers are then given out again.
        same_past = self.revision == 0
        for kind, when, name, settings in self._line.rows(
            self._changes, {"after": self.revision, "until": revision}
        ):
            if kind == _EVERYTHING:
                return False
            if kind == _KNOWN:
                same_past = when == self._last[3]
            for key in (*_answer_keys(kind, name, settings), *_cache_keys(kind, name)):
                changed[key] = max(when, changed.get(key, 0))
        return same_past and len(changed) <= MOST_KEYS


def _answer_keys(kind: str, name: str, settings: str | None) -> Iterator[DependencyKey]:
    """The keys of `model/dependencies.py` that a row of `_CHANGES` stands for."""
    if kind == "sets":
        yield from set_keys(name, (json.loads(settings).get("modules") if settings else None) or EVERYTHING)
    elif kind == "environment":
        yield EnvironmentKey(name)
    elif kind == "module":
        yield from (ModuleKey(name), DECLARATIONS)
    elif kind == "outputs":
        yield OutputsKey(name)
    elif kind == "read_variable":
        yield DECLARATIONS
    elif kind == "secret_store":
        yield SECRET_STORES
    elif kind == "rules":
        yield RULES


def _cache_keys(kind: str, name: str) -> Iterator[DependencyKey]:
    """The keys of what else is cached, on which no answer depends."""
    if kind == "sets":
        yield SetListKey(name)
    elif kind == "environment":
        yield EnvironmentListKey()
    elif kind in ("read_variable", "read_module"):
        yield ExpressionReadsKey()
    elif kind == "token":
        yield TokenKey(name)
