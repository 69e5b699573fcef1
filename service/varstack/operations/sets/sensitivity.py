"""Marking stored names as sensitive, for good, and keeping ephemeral values out of the store."""

from collections.abc import Collection, Iterable, Sequence

from varstack.engine.codes import DiagnosticCode
from varstack.model.access.grants import Permission
from varstack.model.changes.draft import Upload
from varstack.model.names import EVERYTHING, matches
from varstack.model.refusals import Code, error, refusal_of
from varstack.model.sets.entries import Literal, StoredName
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.operations.changes.apply import PendingWrite
from varstack.operations.context import RequestContext
from varstack.store.state import catalogue


def mark_for_set(
    write: PendingWrite,
    environment: str,
    name: str,
    settings: SetSettings,
    flagged: Iterable[str],
    written: Iterable[str],
) -> frozenset[str]:
    """Mark the flagged names, and those that its modules declare secret. Gives all of the set's marks."""
    before = write.snapshot.variable_set(environment, name)
    candidates = set(written)
    if before is None or before.settings.modules != settings.modules:
        candidates |= write.secrecy.past_names(environment, name)
    declared = {
        found.variable
        for found in write.secrecy.declarations(candidates)
        if settings.applies_to(found.module)
    }
    marks = declared.union(flagged)
    _mark(write, {StoredName(environment, name, variable) for variable in marks})
    return frozenset(marks.union(before.sensitive if before else write.secrecy.past_marks(environment, name)))


def mark_for_upload(write: PendingWrite, upload: Upload) -> None:
    """Mark the names that it declares secret, in every set that applies to the module, deleted ones too."""
    secret = [name for name, declared in upload.module.variables.items() if declared.concealed]
    stored = catalogue.stored_ever(write.snapshot, secret)
    settings = catalogue.last_settings(write.snapshot, {name.environment for name in stored})
    _mark(
        write,
        {name for name in stored if settings[name.environment, name.set].applies_to(upload.version.module)},
    )


def mark_new_copies(write: PendingWrite) -> None:
    """Mark the copies that this write makes of names that it marks. Call it when all its sets are drafted."""
    draft = write.draft
    copies = {
        after.stored_name(variable): entry.copied_from
        for after in draft.changed_sets.values()
        if after
        for variable, entry in after.entries.items()
        if entry.copied_from and entry.stamp == draft.stamp
    }
    while due := {copy for copy, original in copies.items() if original in draft.newly_sensitive}:
        _mark(write, due)
        copies = {copy: original for copy, original in copies.items() if copy not in due}


def refuse_ephemeral_literals(
    write: PendingWrite, before: VariableSet | None, after: VariableSet, written: Collection[str]
) -> None:
    """Judge the literals just written, and all of them against modules that the set newly applies to."""
    environment = write.draft.require_environment(after.environment)
    widened = before is not None and before.settings.modules != after.settings.modules
    literals = [
        name
        for name in (after.entries if widened else written)
        if isinstance(after.entries[name].content, Literal)
    ]
    errors = []
    for found in write.secrecy.declarations(literals):
        new = found.variable in written or not (before and before.settings.applies_to(found.module))
        if not (found.ephemeral and new and after.settings.applies_to(found.module)):
            continue
        resolved = write.draft.module_version(found.module, environment.version_of(found.module))
        if resolved and resolved.version == found.version:
            summary = (
                f'"{found.variable}" cannot be stored in {after}, because {resolved} declares it ephemeral'
            )
            detail = "Send it with each request, store a secret_ref instead, or narrow the set's modules."
            errors.append(error(DiagnosticCode.EPHEMERAL_NOT_STORABLE, summary, detail, found.variable))
    if errors:
        raise refusal_of(Code.EPHEMERAL_NOT_STORABLE, errors)


def _mark(write: PendingWrite, names: set[StoredName]) -> None:
    """A copy made before a name was marked holds the same secret, so it is marked too."""
    while names := write.secrecy.unmarked(names - write.draft.newly_sensitive):
        write.draft.mark_sensitive(names)
        names = set(catalogue.copies_of(write.snapshot, names))


def secret_names(
    context: RequestContext, environment: str, name: str, globs: Sequence[str], variables: Collection[str]
) -> set[str]:
    """Those of the variables whose value would be a secret in this set, though no entry says so."""
    context.actor.require(Permission.READ, environment)
    marked = catalogue.already_sensitive(context.snapshot, [environment])
    declared = catalogue.declaring_secret(context.snapshot, variables)
    return {found.variable for found in marked if found.set == name and found.variable in variables} | {
        found.variable for found in declared if matches(globs or EVERYTHING, found.module)
    }
