"""Marking stored names as sensitive, by the rules in `model/sets/sensitivity.py`."""

from collections.abc import Mapping

from varstack.model.access.grants import Permission
from varstack.model.changes.draft import Upload
from varstack.model.changes.set_write import EntryWrite
from varstack.model.drafting.write import DraftWrite
from varstack.model.sets.entries import StoredName
from varstack.model.sets.sensitivity import declared_secret, is_flagged
from varstack.model.sets.variable_set import SetSettings


def mark_for_set(
    write: DraftWrite,
    environment: str,
    name: str,
    settings: SetSettings,
    written: Mapping[str, EntryWrite],
) -> frozenset[str]:
    """Mark the flagged names, and those that its modules declare secret. Gives all of the set's marks."""
    before = write.snapshot.variable_set(environment, name)
    candidates = set(written)
    if before is None or before.settings.modules != settings.modules:
        candidates |= write.sensitivity.past_names(environment, name)
    marks = declared_secret(write.sensitivity.declarations(candidates), settings)
    marks.update(variable for variable, entry in written.items() if is_flagged(entry))
    _mark(write, {StoredName(environment, name, variable) for variable in marks})
    return frozenset(
        marks.union(before.sensitive if before else write.sensitivity.past_marks(environment, name))
    )


def mark_for_upload(write: DraftWrite, upload: Upload) -> None:
    """Mark the names that it declares secret, in every set that applies to the module, deleted ones too."""
    declarations = upload.secret_declarations
    stored = write.catalogue.stored_ever([declared.variable for declared in declarations])
    settings = write.catalogue.last_settings({name.environment for name in stored})
    secret = {place: declared_secret(declarations, set_settings) for place, set_settings in settings.items()}
    _mark(
        write,
        {name for name in stored if name.variable in secret[name.environment, name.set]},
        is_declared=True,
    )


def mark_new_copies(write: DraftWrite) -> None:
    """Mark both ends of each copy that this write makes, if one is secret. Call it when all is drafted."""
    draft = write.draft
    copies = {
        (
            after.stored_name(variable),
            entry.copied_from,
            bool(entry.renamed_from),
            variable in after.sensitive,
        )
        for after in draft.changed_sets.values()
        if after
        for variable, entry in after.entries.items()
        if entry.copied_from and entry.stamp == draft.stamp
    }
    while due := {
        (copy, source, moved, is_secret)
        for copy, source, moved, is_secret in copies
        if is_secret or not draft.newly_sensitive.isdisjoint((copy, source))
    }:
        sources = {source for _, source, moved, _ in due if moved or _may_mark(write, source)}
        _mark(write, sources | {copy for copy, *_ in due})
        copies -= due


def _mark(write: DraftWrite, names: set[StoredName], is_declared: bool = False) -> None:
    """The copies and sources of a name hold the same secret, so they are marked too.

    `is_declared` says that an upload marks them, which reaches every environment.
    """
    while names := write.sensitivity.unmarked(names - write.draft.newly_sensitive):
        write.draft.mark_sensitive(names)
        sources = write.catalogue.sources_of(names)
        names = {
            *write.catalogue.copies_of(names),
            *(source for source, moved in sources if moved or is_declared or _may_mark(write, source)),
        }


def _may_mark(write: DraftWrite, source: StoredName) -> bool:
    return write.actor.may(Permission.WRITE, source.environment)
