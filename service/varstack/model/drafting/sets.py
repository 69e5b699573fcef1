"""Drafting a write to one set, under the rules that no `force` overrides."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.module.constants import too_large
from varstack.engine.resolution.content import check_content
from varstack.model.audit.events import Action, EntryChange, Event
from varstack.model.changes.expiry import refuse_past
from varstack.model.changes.set_write import EntryWrite, SetWrite, edited_entries
from varstack.model.drafting.copies import with_content
from varstack.model.drafting.patching import with_patch
from varstack.model.drafting.sensitivity import mark_for_set
from varstack.model.drafting.temporary import refuse_lasting_overrides, secrets_covered, settings_after
from varstack.model.drafting.warnings import raw_text_warnings, shadowed
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, error, over_limit, refusal_of
from varstack.model.secrets.references import check_new_reference
from varstack.model.sets.entries import Entry, Literal, SecretRef, StoredName, encode_content
from varstack.model.sets.variable_set import VariableSet, changed_entries

_SHARED = "All the values of a write share it, so a large write may pass in parts."


def check_entries(variables: Mapping[str, EntryWrite | None], budget: Budget) -> None:
    """Refuse literals that no declaration could read, all at once. It needs no stored state.

    `budget` is the whole write's, however many sets it has.
    """
    limits = budget.limits
    errors: list[Diagnostic] = []
    check_set_size(sum(entry is not None for entry in variables.values()), limits)
    for name, entry in variables.items():
        if entry and isinstance(entry.content, Literal):
            try:
                check_content(entry.content, budget)
                if len(encode_content(entry.content)) - 1 > limits.value_bytes:
                    raise too_large(limits)
            except DiagnosticError as failure:
                errors += [
                    replace(diagnostic, variable=name, summary=f"{name}: {diagnostic.summary}")
                    for diagnostic in failure.diagnostics
                ]
                if budget.is_spent:
                    # It goes first, since the refusal's detail tells only the first.
                    passed = errors.pop()
                    errors.insert(0, replace(passed, detail=f"{passed.detail} {_SHARED}"))
                    break
    if errors:
        raise refusal_of(Code.INVALID_ENTRY, errors)


def draft_set(write: DraftWrite, environment: str, name: str, change: SetWrite) -> VariableSet:
    """Make or change the set, and give it as it will be."""
    draft = write.draft
    draft.require_environment(environment)
    before = write.snapshot.variable_set(environment, name)
    settings = settings_after(name, change, before)
    ending = {variable for variable, entry in change.variables.items() if entry and entry.expires_at}
    ending.update(before.ends if before else ())
    secret = ending & secrets_covered(write, environment, settings) if ending else set()
    given = {}
    for variable, entry in change.variables.items():
        if entry:
            entry = replace(entry, sensitive=True) if variable in secret else entry
            target = StoredName(environment, name, variable)
            given[variable] = with_patch(write, target, settings, with_content(write, target, entry))
    check_entries({variable: entry for variable, entry in given.items() if entry.patch}, write.budget)
    for variable, entry in given.items():
        refuse_past(entry.expires_at, draft.stamp, f"expires_at of {variable}")
    sensitive = mark_for_set(write, environment, name, settings, given)
    entries = edited_entries(
        before,
        replace(change, variables={**change.variables, **given}),
        sensitive,
        draft.stamp,
        partial(_knows, write, before),
    )
    check_set_size(len(entries), write.limits)
    after = VariableSet(environment, name, settings, entries, sensitive, draft.stamp)
    changes = changed_entries(before, after)
    if before and before.settings == settings and not changes:
        return before
    written = {change.variable: change.after.content for change in changes if change.after}
    refuse_lasting_overrides(before, after, set(written))
    _refuse_ephemeral_literals(write, before, after, written)
    write.warnings += raw_text_warnings(write, after, written)
    for variable, content in written.items():
        if isinstance(content, SecretRef):
            check_new_reference(draft, after.stored_name(variable), content)
    record_set(
        write, change.action or (Action.SET_UPDATE if before else Action.SET_CREATE), before, after, changes
    )
    return after


def _knows(write: DraftWrite, before: VariableSet | None, entry: Entry) -> bool:
    """A repository sends its secrets each time. One who wrote a secret, or may see it, learns nothing."""
    actor = write.actor
    if not (before and write.options.managed_by and entry.file):
        return False
    wrote_it = entry.stamp.actor == actor.name and not actor.only_previews(before.environment)
    return wrote_it or actor.may_reveal_set(before.environment, before.settings.module_globs)


def draft_set_deletion(write: DraftWrite, before: VariableSet) -> None:
    record_set(write, Action.SET_DELETE, before, None, changed_entries(before, None))


def record_set(
    write: DraftWrite,
    action: Action,
    before: VariableSet | None,
    after: VariableSet | None,
    changes: Iterable[EntryChange],
) -> None:
    sides = [side for side in (before, after) if side]
    environment, name = sides[0].environment, sides[0].name
    write.draft.change_set(environment, name, after)
    write.events.append(
        Event(
            action,
            environment,
            name,
            before=before.settings if before else None,
            after=after.settings if after else None,
            changes=tuple(changes),
            inheritable=all(side.settings.inheritable for side in sides),
        )
    )


def warn_of_shadows(write: DraftWrite) -> None:
    """Warn of written values that a higher set beats. Call it when all sets are drafted."""
    for event in write.events:
        written = {change.variable for change in event.changes if change.after}
        if written and event.environment and event.set:
            write.warnings += shadowed(write.draft, event.environment, event.set, written)


def check_set_size(entries: int, limits: Limits) -> None:
    if entries > limits.set_entries:
        raise over_limit(limits, "set_entries", "the set would have too many entries")


def _refuse_ephemeral_literals(
    write: DraftWrite, before: VariableSet | None, after: VariableSet, written: Collection[str]
) -> None:
    """Refuse a literal for an ephemeral variable: one just written, or any for a newly reached module."""
    environment = write.draft.require_environment(after.environment)
    widened = before is not None and before.settings.modules != after.settings.modules
    literals = [
        name
        for name in (after.entries if widened else written)
        if isinstance(after.entries[name].content, Literal)
        and not (name in after.expressions and after.expressions[name].reads)
    ]
    errors = []
    for declared in write.sensitivity.declarations(literals):
        new = declared.variable in written or not (before and before.settings.applies_to(declared.module))
        if not (declared.ephemeral and new and after.settings.applies_to(declared.module)):
            continue
        resolved = write.draft.module_version(declared.module, environment.version_of(declared.module))
        if resolved and resolved.version == declared.version:
            summary = (
                f'"{declared.variable}" cannot be stored in {after}, because {resolved} declares it ephemeral'
            )
            detail = "Send it with each request, store a secret_ref instead, or narrow the set's modules."
            errors.append(error(DiagnosticCode.EPHEMERAL_NOT_STORABLE, summary, detail, declared.variable))
    if errors:
        raise refusal_of(Code.EPHEMERAL_NOT_STORABLE, errors)
