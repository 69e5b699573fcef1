"""The links that renames, moves and copies leave between stored names, and how to follow them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from varstack.model.sets.entries import Entry, StoredName

# It is later than any revision.
NO_END = 2**62


@dataclass(frozen=True, slots=True)
class CopyLink:
    """At `revision`, `target` got the value that `source` held before it, and kept until `source_until`.

    A link `vacates` its source if the same write removed that. It `is_move` then, or if it was a rename
    that left the old name for another module.
    """

    source: StoredName
    target: StoredName
    revision: int
    source_until: int
    vacates: bool
    is_move: bool


class NameSpan(NamedTuple):
    """A stored name from one revision on, and before another."""

    name: StoredName
    since: int = 0
    until: int = NO_END

    def holds(self, revision: int) -> bool:
        return self.since <= revision < self.until


class StoredVersion(NamedTuple):
    """One version of an entry, and the revision that replaced or removed it."""

    name: StoredName
    entry: Entry
    until: int


def linked_spans(
    links: Sequence[CopyLink], names: Iterable[StoredName], *, copies: bool = False, later: bool = True
) -> set[NameSpan]:
    """Find where else these names' values were kept: before a move, and with `later` after one.

    With `copies`, any copy counts as a move does. A name that is used again after its value moved away is
    another thing, so a span ends there.
    """
    arriving: defaultdict[StoredName, list[CopyLink]] = defaultdict(list)
    leaving: defaultdict[StoredName, list[CopyLink]] = defaultdict(list)
    vacated: defaultdict[StoredName, list[int]] = defaultdict(list)
    for link in links:
        if copies or link.is_move:
            arriving[link.target].append(link)
            leaving[link.source].append(link)
        if link.vacates:
            vacated[link.source].append(link.revision)

    def neighbours(span: NameSpan) -> Iterator[NameSpan]:
        for link in arriving[span.name]:
            if span.holds(link.revision):
                since = max((end for end in vacated[link.source] if end < link.revision), default=0)
                yield NameSpan(link.source, since, link.source_until)
        for link in leaving[span.name] if later else ():
            if span.holds(link.revision - 1):
                until = min((end for end in vacated[link.target] if end > link.revision), default=NO_END)
                yield NameSpan(link.target, link.revision, until)

    # Spans of one name that overlap are joined, so that a thousand promotions don't make a thousand.
    reached = {name: [NameSpan(name)] for name in names}
    starts, pending = set(reached), [NameSpan(name) for name in reached]
    while pending:
        for span in neighbours(pending.pop()):
            known = reached.setdefault(span.name, [])
            touching = [other for other in known if other.since <= span.until and span.since <= other.until]
            joined = NameSpan(
                span.name,
                min(part.since for part in (span, *touching)),
                max(part.until for part in (span, *touching)),
            )
            if joined not in known:
                known[:] = [*(other for other in known if other not in touching), joined]
                pending.append(joined)
    return {span for name, spans in reached.items() if name not in starts for span in spans}
