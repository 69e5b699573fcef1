"""Reading the links between stored names, which are the entries that say where they were copied from."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator

from sqlalchemy import select

from varstack.model.sets.copy_links import CopyLink, StoredVersion
from varstack.model.sets.entries import StoredName
from varstack.store.database.connections import AnyRow, in_batches
from varstack.store.state.rows import AnySelect, entry_of, entry_place, stored_name_of, with_sealed
from varstack.store.state.snapshot import Snapshot
from varstack.store.state.tables import entries

_VERSIONS = select(*entries.c["environment", "set_name", "variable", "revision", "until"])
_COPIES = _VERSIONS.add_columns(entries.c.copied_from, entries.c.renamed_from).where(
    entries.c.copied_from.is_not(None)
)


def sources_of(snapshot: Snapshot, names: Collection[StoredName]) -> set[tuple[StoredName, bool]]:
    """Each name from which one of these was ever copied, and whether that was a rename or a move."""
    return {(_source(row), row.renamed_from is not None) for row in _rows_of(snapshot, _COPIES, names)}


def links_around(snapshot: Snapshot, names: Collection[StoredName]) -> list[CopyLink]:
    """Every link that any chain of links connects to these names, oldest first."""
    copies: dict[tuple[int, StoredName], AnyRow] = {}
    seen, frontier = set(names), set(names)
    while frontier:
        rows = list(_rows_of(snapshot, _COPIES, frontier))
        for batch in in_batches([entry_place(name) for name in frontier]):
            rows += snapshot.store.database.rows(_COPIES.where(entries.c.copied_from.in_(batch)))
        copies |= {(row.revision, stored_name_of(row)): row for row in rows}
        frontier = {name for row in rows for name in (stored_name_of(row), _source(row))} - seen
        seen |= frontier
    lifetimes: defaultdict[StoredName, dict[int, int]] = defaultdict(dict)
    for row in _rows_of(snapshot, _VERSIONS, {_source(row) for row in copies.values()}):
        lifetimes[stored_name_of(row)][row.revision] = row.until
    ends = {name: sorted(versions.values()) for name, versions in lifetimes.items()}
    links = []
    for (revision, target), row in sorted(copies.items()):
        source = _source(row)
        later = ends.get(source, [])
        index = bisect_left(later, revision)
        until = later[index] if index < len(later) else revision
        vacates = later[index : index + 1] == [revision] and revision not in lifetimes[source]
        links.append(CopyLink(source, target, revision, until, vacates, vacates or bool(row.renamed_from)))
    return links


def stored_versions(snapshot: Snapshot, names: Collection[StoredName]) -> list[StoredVersion]:
    """Every version of these names, decrypted, oldest first."""
    rows = sorted(_rows_of(snapshot, with_sealed(entries), names), key=lambda row: row.revision)
    return [StoredVersion(stored_name_of(row), entry_of(snapshot.store, row), row.until) for row in rows]


def _rows_of(snapshot: Snapshot, query: AnySelect, names: Collection[StoredName]) -> Iterator[AnyRow]:
    wanted = set(names)
    for variables in in_batches({name.variable for name in wanted}):
        for owners in in_batches({name.environment for name in wanted}):
            # The concatenation keeps a planner on the index of variables, which is the narrower.
            among = entries.c.variable.in_(variables), entries.c.environment.concat("").in_(owners)
            rows = snapshot.store.database.rows(query.where(*among))
            yield from (row for row in rows if stored_name_of(row) in wanted)


def _source(row: AnyRow) -> StoredName:
    return StoredName(*row.copied_from.split("/")[1:])
