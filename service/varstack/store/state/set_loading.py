"""Loading environments' sets, and decrypting only the entries that this process doesn't have."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from typing import Protocol

import msgspec
from sqlalchemy import BigInteger, ColumnElement, bindparam, select

from varstack.engine.resolution.inputs import ExprContent, JsonContent
from varstack.model.sets.entries import Entry
from varstack.model.sets.variable_set import SetPlace, SetSettings, VariableSet
from varstack.scheduler import pause
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.state.cache_view import CacheView, Namespace
from varstack.store.state.journal import SetListKey
from varstack.store.state.rows import AnySelect, alive, entry_of, stamp_of, stamped, with_sealed
from varstack.store.state.tables import entries, sensitive_names, sets
from varstack.store.store import Store

_REVISION = bindparam("revision", type_=BigInteger)
_NAMES: ColumnElement[str] = bindparam("names", expanding=True)
_SETS = stamped(sets).where(sets.c.environment.in_(_NAMES), alive(sets, _REVISION)).order_by(sets.c.name)
_SENSITIVE = select(sensitive_names).where(sensitive_names.c.environment.in_(_NAMES))
_ENTRIES = with_sealed(entries).where(
    entries.c.environment.in_(_NAMES),
    entries.c.set_name.concat("").in_(bindparam("sets", expanding=True)),
    alive(entries, _REVISION),
)
# The rows of so many environments are held at once.
_OWNERS_AT_ONCE = 20
_SET_BYTES, _ENTRY_BYTES = 1200, 1100
# For each byte of a list's or an object's JSON.
_PARSED_BYTES = 14
# For each byte of an expression, once it is parsed.
_SYNTAX_BYTES = 50
# Each set by its environment, name and revision, and each environment's present sets by name and revision.
_VERSIONS, _PRESENT = Namespace[VariableSet](), Namespace[dict[str, int]]()


class SetSource(Protocol):
    """What loading sets needs of a `Snapshot`."""

    store: Store

    @property
    def cache(self) -> CacheView: ...

    @property
    def is_present(self) -> bool: ...

    def rows(self, query: AnySelect, names: Collection[str], **others: object) -> list[AnyRow]: ...


def set_key(variable_set: VariableSet) -> Hashable:
    """A set's key in the store's cache."""
    return _VERSIONS.key((variable_set.environment, variable_set.name, variable_set.stamp.revision))


def load_sets(source: SetSource, owners: Collection[str]) -> dict[str, Sequence[VariableSet]]:
    """Each environment's own sets, by name."""
    by_owner: dict[str, Sequence[VariableSet]] = {}
    for owner in owners if source.is_present else ():
        if (cached := _cached_sets(source.cache, owner)) is not None:
            by_owner[owner] = cached
    missing = [owner for owner in owners if owner not in by_owner]
    for start in range(0, len(missing), _OWNERS_AT_ONCE):
        by_owner |= _load(source, missing[start : start + _OWNERS_AT_ONCE])
    return by_owner


def _cached_sets(cache: CacheView, owner: str) -> list[VariableSet] | None:
    pause()
    if (revisions := cache.get(_PRESENT, owner)) is None:
        return None
    cached = [
        variable_set
        for name, at in revisions.items()
        if (variable_set := cache.get(_VERSIONS, (owner, name, at)))
    ]
    cache.reserve(sum([_SET_BYTES + _ENTRY_BYTES * len(held.entries) for held in cached]))
    return cached if len(cached) == len(revisions) else None


def _load(source: SetSource, owners: list[str]) -> dict[str, list[VariableSet]]:
    cache = source.cache
    rows = {(row.environment, row.name): row for row in source.rows(_SETS, owners)}
    marked: defaultdict[SetPlace, set[str]] = defaultdict(set)
    for mark in source.rows(_SENSITIVE, owners):
        marked[mark.environment, mark.set_name].add(mark.variable)
    by_place = {}
    for place, row in rows.items():
        if (cached := cache.last(_VERSIONS, (*place, row.revision))) and cached.sensitive == marked[place]:
            by_place[place] = cached
    for place, held in _entry_rows(source, rows.keys() - by_place.keys()).items():
        by_place[place] = _build(source, rows[place], held, frozenset(marked[place]))
    by_owner: dict[str, list[VariableSet]] = {owner: [] for owner in owners}
    for place in rows:
        by_owner[place[0]].append(by_place[place])
    for owner, owned in by_owner.items() if source.is_present else ():
        revisions = {variable_set.name: variable_set.stamp.revision for variable_set in owned}
        cache.put(_PRESENT, owner, revisions, 50 * len(owned), [SetListKey(owner)])
    return by_owner


def _entry_rows(source: SetSource, places: Collection[SetPlace]) -> dict[SetPlace, list[AnyRow]]:
    held: dict[SetPlace, list[AnyRow]] = {place: [] for place in places}
    for set_names in in_batches({name for _, name in places}):
        for row in source.rows(_ENTRIES, {owner for owner, _ in places}, sets=set_names):
            held.get((row.environment, row.set_name), []).append(row)
    return held


def _build(source: SetSource, row: AnyRow, held: list[AnyRow], sensitive: frozenset[str]) -> VariableSet:
    """Build and cache a set. It takes over the entries of the version last seen, which then weighs less."""
    cache, place = source.cache, (row.environment, row.name)
    last = (*place, (cache.last(_PRESENT, row.environment) or {}).get(row.name))
    earlier = cache.last(_VERSIONS, last)
    by_name: dict[str, Entry] = {}
    weight, shared = _SET_BYTES, 0
    for entry_row in sorted(held, key=lambda row: row.variable):
        pause()
        old = earlier.entries.get(entry_row.variable) if earlier else None
        entry = old if old and old.stamp.revision == entry_row.revision else entry_of(source.store, entry_row)
        by_name[entry_row.variable] = entry
        is_parsed = isinstance(entry.content, JsonContent) and isinstance(entry.content.data, list | dict)
        per_byte = (
            _SYNTAX_BYTES if isinstance(entry.content, ExprContent) else _PARSED_BYTES if is_parsed else 1
        )
        size = _ENTRY_BYTES + len(entry.description) + len(entry_row.ciphertext) * per_byte
        weight, shared = weight + size, shared + (size - _ENTRY_BYTES // 5) * (entry is old)
    assignments = {
        assignment.name: assignment
        for assignment in (earlier.assignments if earlier else ())
        if earlier and by_name.get(assignment.name) is earlier.entries[assignment.name]
    }
    settings = msgspec.convert(row.settings, SetSettings)
    built = VariableSet(*place, settings, by_name, sensitive, stamp_of(row), assignments)
    if not cache.reserve(weight):
        return built
    if earlier and source.is_present and earlier.stamp.revision < row.revision:
        cache.reweigh(_VERSIONS, last, lambda before: max(before - shared, _SET_BYTES))
    return cache.put(_VERSIONS, (*place, row.revision), built, weight)
