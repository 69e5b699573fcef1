"""How a write changes a set."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

from varstack.engine.codes import DiagnosticCode
from varstack.model.audit.events import Action
from varstack.model.changes.patches import PatchStep
from varstack.model.refusals import Code, error, refusal_of
from varstack.model.sets.entries import Entry, EntryContent, Literal, Purged, StoredName, encode_content
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.model.stamps import Stamp

# A PUT that leaves one of these out resets it. It keeps every other field, as docs/api.md promises.
RESET_BY_PUT = ("description", "tier", "rank", "modules", "inheritable")
_TRAITS = attrgetter("description", "merge", "file", "expires_at", "promote")


@dataclass(frozen=True, slots=True)
class EntryWrite:
    """A write to an entry, in which None changes nothing. `copy_of` names a source, now or at `copy_at`.

    `comment` is the description unless the name is sensitive. `patch` changes parts of the stored or
    copied value. `lasts` takes an expiry away. `via` is an environment through which the writer sees the
    source of the copy. With `moves`, the copy is a rename. With `mends`, the content is the stored
    expression with a variable renamed.
    """

    content: EntryContent | None = None
    copy_of: StoredName | None = None
    sensitive: bool = False
    description: str | None = None
    merge: bool | None = None
    copy_at: int | None = None
    comment: str | None = None
    file: str | None = None
    patch: tuple[PatchStep, ...] = ()
    expires_at: datetime | None = None
    lasts: bool = False
    promote: bool | None = None
    via: str | None = None
    moves: bool = False
    original: str | None = None
    mends: bool = False


@dataclass(frozen=True, slots=True)
class SetWrite:
    """A write to a set. `settings` has the fields given. With `whole`, all else is reset or removed.

    `expected_revision` is the `If-Match` of one set among many. `action` is for the audit, where
    it is more than a creation or an update.
    """

    settings: Mapping[str, Any] = field(default_factory=dict)
    variables: Mapping[str, EntryWrite | None] = field(default_factory=dict)
    whole: bool = False
    expected_revision: int | None = None
    action: Action | None = None

    def settings_over(self, before: VariableSet | None) -> SetSettings:
        stored = before.settings if before else SetSettings()
        reset = {name: getattr(SetSettings(), name) for name in RESET_BY_PUT} if self.whole else {}
        return replace(stored, **{**reset, **self.settings})


def edited_entries(
    before: VariableSet | None,
    write: SetWrite,
    sensitive: frozenset[str],
    stamp: Stamp,
    knows: Callable[[Entry], bool] = lambda _: False,
) -> dict[str, Entry]:
    """The entries after the write. One that doesn't change keeps its stamp.

    `knows` tells whether the writer has, or could have, a stored secret anyway.
    """
    old = before.entries if before else {}
    written = {name: entry for name, entry in write.variables.items() if entry}
    if empty := [name for name, entry in written.items() if entry.content is None and name not in old]:
        remedy = "Give one of value, hcl, raw, expr, secret_ref or copy_of. There is no stored value to keep."
        raise refusal_of(
            Code.INVALID_ENTRY,
            (error(DiagnosticCode.INVALID_ENTRY, f'"{name}" has no value', remedy, name) for name in empty),
        )
    entries = (
        {} if write.whole else {name: entry for name, entry in old.items() if name not in write.variables}
    )
    for name, change in written.items():
        previous = old.get(name)
        entry = _entry(previous, _described(change, name in sensitive), write.whole, stamp)
        newly_sensitive = name in sensitive and not (before and name in before.sensitive)
        # If an equal secret were no change, the answer would confirm a guess.
        guess = (
            name in sensitive and isinstance(change.content, Literal) and not (previous and knows(previous))
        )
        unchanged = previous and not newly_sensitive and not guess and _alike(previous, entry)
        if before and previous and change.content is None:
            entry = replace(entry, original=previous.identity(before.stored_name(name)))
        if guess:
            entry = replace(entry, file=change.file)
        entries[name] = previous if previous and unchanged else entry
    return dict(sorted(entries.items()))


def _described(change: EntryWrite, is_secret: bool) -> EntryWrite:
    """Descriptions are in the clear, so a secret that a repository keeps has none."""
    if change.comment is None or change.description is not None:
        return change
    if is_secret:
        return replace(change, description="") if change.file else change
    return replace(change, description=change.comment)


def _entry(previous: Entry | None, change: EntryWrite, whole: bool, stamp: Stamp) -> Entry:
    kept = previous if previous and not whole else Entry(Purged(), stamp)
    return Entry(
        change.content or (previous.content if previous else Purged()),
        stamp,
        kept.description if change.description is None else change.description,
        kept.merge if change.merge is None else change.merge,
        change.copy_of,
        change.file
        or (previous.file if previous and _same_content(previous.content, change.content) else None),
        None if change.lasts else change.expires_at or (previous and previous.expires_at) or None,
        (not previous or previous.promote) if change.promote is None else change.promote,
        change.original,
        change.copy_of.variable if change.copy_of and change.moves else None,
    )


def _alike(one: Entry, other: Entry) -> bool:
    if isinstance(one.content, Purged) or isinstance(other.content, Purged):
        return False
    return _TRAITS(one) == _TRAITS(other) and _same_content(one.content, other.content)


def _same_content(stored: EntryContent | Purged, given: EntryContent | None) -> bool:
    if given is None or given is stored:
        return True
    return not isinstance(stored, Purged) and encode_content(stored) == encode_content(given)
