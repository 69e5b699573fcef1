"""Keeping temporary values apart from lasting ones, whichever route a write takes."""

from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import PatchContent
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.inheritance import lineage
from varstack.model.names import is_literal
from varstack.model.refusals import Code, error, refusal_of
from varstack.model.sets.entries import Entry, StoredName
from varstack.model.sets.layering import layers
from varstack.model.sets.placing import too_many_overrides
from varstack.model.sets.temporary import (
    SCOPE_FIELDS,
    TEMPORARY_SET,
    can_take,
    has_temporary_name,
    holds_lasting,
    is_temporary,
    numbered_names,
    scope_of,
)
from varstack.model.sets.variable_set import HIGHEST_RANK, SetSettings, VariableSet


def set_temporary_values_apart(write: DraftWrite) -> ChangeSet:
    """The change, with each temporary value in a set where it costs no lasting one.

    The temporary sets come last, so that each is drafted over what it covers.
    """
    router = _Router(write)
    for (environment, name), change in write.changes.sets.items():
        if change and any(entry and entry.expires_at for entry in change.variables.values()):
            router.route_written(environment, name, change)
        if write.changes.sync:
            router.move_out_of_sync(environment, name, change)
    ordered = sorted(
        router.sets.items(), key=lambda item: item[0][1] if has_temporary_name(item[0][1]) else ""
    )
    return replace(write.changes, sets=dict(ordered))


def settings_after(name: str, change: SetWrite, before: VariableSet | None) -> SetSettings:
    """A set's settings after the write. Unless it is given a rank, a temporary set keeps or gets its own."""
    settings = change.settings_over(before)
    if "rank" in change.settings:
        return settings
    if before and is_temporary(before):
        return replace(settings, rank=before.settings.rank)
    has_lasting = before and any(entry.expires_at is None for entry in before.entries.values())
    if (
        name == TEMPORARY_SET
        and not has_lasting
        and any(entry and entry.expires_at for entry in change.variables.values())
    ):
        return replace(settings, rank=HIGHEST_RANK)
    return settings


class _Router:
    """Moves a change's temporary values to temporary sets. `sets` are the change's own, as rewritten."""

    def __init__(self, write: DraftWrite) -> None:
        self._write = write
        self.sets = dict(write.changes.sets)
        self._entries: dict[tuple[str, str], dict[str, EntryWrite | None]] = {}

    def route_written(self, environment: str, name: str, change: SetWrite) -> None:
        before = self._stored(environment, name)
        scope = settings_after(name, change, before)
        is_layer = is_temporary(before) if before and before.entries else has_temporary_name(name)
        is_kept_elsewhere = bool(before) and scope.managed_by not in (None, self._write.options.managed_by)
        for variable, entry in change.variables.items():
            if not (entry and entry.expires_at):
                continue
            target, held = (
                StoredName(environment, name, variable),
                before.entries.get(variable) if before else None,
            )
            if entry.patch and entry.copy_of and entry.copy_of[::2] == target[::2]:
                # A copy of the lasting value would freeze all its other parts.
                entry = replace(entry, copy_of=None)
                self._edit(environment, name)[variable] = entry
            if held and held.expires_at is None:
                self._redirect(target, entry, held, scope, is_layer)
            elif not is_layer:
                if held is None and not entry.moves and (is_kept_elsewhere or _is_patch(entry)):
                    self._redirect(target, entry, None, scope, is_layer)
            elif not change.whole:
                self._stack(target, entry, scope)

    def move_out_of_sync(self, environment: str, name: str, change: SetWrite | None) -> None:
        """A temporary value that a sync would replace or remove goes on, above the repository's set."""
        before = self._stored(environment, name)
        if before is None or is_temporary(before):
            return
        scope = change.settings_over(before) if change else before.settings
        for variable, held in before.entries.items():
            is_written = change is None or change.whole or variable in change.variables
            if held.expires_at and not held.file and is_written:
                source = before.stored_name(variable)
                moved = EntryWrite(copy_of=source, expires_at=held.expires_at, promote=held.promote)
                self._put(source, moved, scope, f"{name}.{TEMPORARY_SET}")

    def _redirect(
        self, target: StoredName, entry: EntryWrite, held: Entry | None, scope: SetSettings, is_layer: bool
    ) -> None:
        """Leave the set's own entry as it is, and write to a temporary set directly above it."""
        entries = self._edit(target.environment, target.set)
        del entries[target.variable]
        if held:
            entries[target.variable] = EntryWrite(description=held.description, merge=held.merge)
        if held and not (entry.content or entry.copy_of or entry.patch):
            entry = replace(entry, copy_of=target)
        elif held and not entry.patch and entry.merge is None and not entry.copy_of:
            entry = replace(entry, merge=held.merge)
        first = target.set if is_layer else f"{target.set}.{TEMPORARY_SET}"
        home = self._put(target, replace(entry, file=None), scope, first)
        self._stack(target._replace(set=home), entry, scope)
        summary = f'"{target.variable}" has an end, so it is stored above {target.environment}/{target.set}'
        detail = "A temporary value never takes the place of a lasting one."
        self._write.warnings.append(
            Diagnostic(Severity.INFO, DiagnosticCode.STORED_AS_TEMPORARY, summary, detail, target.variable)
        )

    def _stack(self, target: StoredName, entry: EntryWrite, scope: SetSettings) -> None:
        """Overrides of different paths each get a set and an end. A whole value replaces those above."""
        environment, name, variable = target
        holders = sorted(
            (
                own
                for own in self._write.snapshot.sets([environment])[environment]
                if own.name >= name and variable in own.entries and can_take(own, scope, variable)
            ),
            key=lambda own: own.name,
        )
        if not entry.patch:
            for own in holders if (entry.content or entry.copy_of) and not _is_patch(entry) else ():
                if own.name != name and self.sets.get((environment, own.name), SetWrite()):
                    self._edit(environment, own.name).setdefault(variable, None)
            return
        if not holders:
            return
        same = next((own for own in holders if _has_same_paths(own.entries[variable], entry)), None)
        entry = self._edit(environment, name).pop(variable) or entry
        if same:
            self._edit(environment, same.name)[variable] = entry
        else:
            self._put(target, entry, scope, name, above=holders[-1].name)

    def _put(
        self, target: StoredName, entry: EntryWrite, scope: SetSettings, first: str, above: str = ""
    ) -> str:
        """Write the entry to the lowest fitting set of those that are numbered from `first`."""
        environment, variable = target.environment, target.variable
        for name in numbered_names(first):
            stored, planned = self._stored(environment, name), self.sets.get((environment, name), SetWrite())
            if name <= above or planned is None or not can_take(stored, scope, variable):
                continue
            if (environment, name) not in self.sets:
                settings = {} if stored else {field: getattr(scope, field) for field in SCOPE_FIELDS}
                self.sets[environment, name] = SetWrite(settings)
            elif scope_of(settings_after(name, planned, stored)) != scope_of(scope):
                continue
            self._edit(environment, name)[variable] = entry
            return name
        raise too_many_overrides(environment, variable)

    def _edit(self, environment: str, name: str) -> dict[str, EntryWrite | None]:
        """The entries that the change writes to a set, to be changed in place."""
        if (place := (environment, name)) not in self._entries:
            change = self.sets.get(place) or SetWrite()
            self._entries[place] = dict(change.variables)
            self.sets[place] = replace(change, variables=self._entries[place])
        return self._entries[place]

    def _stored(self, environment: str, name: str) -> VariableSet | None:
        return self._write.snapshot.variable_set(environment, name)


def _is_patch(entry: EntryWrite) -> bool:
    return isinstance(entry.content, PatchContent) or (bool(entry.patch) and not entry.copy_of)


def _has_same_paths(held: Entry, entry: EntryWrite) -> bool:
    """Whether the write says anew what the entry says. Appending again adds another element."""
    if not isinstance(held.content, PatchContent):
        return False
    paths = [step.path for step in entry.patch]
    appends = any(path[-1:] == ("-",) for path in paths) and held.expires_at != entry.expires_at
    return not appends and paths == [edit.path for edit in held.content.edits]


def refuse_lasting_overrides(before: VariableSet | None, after: VariableSet, written: set[str]) -> None:
    """Refuse a value with no end in a temporary set, unless an older release stored it."""
    was_layer = bool(before and is_temporary(before))
    is_layer = was_layer or is_temporary(after)
    errors = []
    for name in sorted(after.entries if is_layer and not was_layer else written):
        entry = after.entries[name]
        is_old = before and was_layer and holds_lasting(before, entry.renamed_from or name)
        if entry.expires_at is None and is_layer and not is_old:
            summary = f'"{name}" has no end, but {after} is for temporary values'
            remedy = "Give it an end. To make it last, store it in another set and remove it from this one."
            errors.append(error(DiagnosticCode.INVALID_ENTRY, summary, remedy, name))
        elif entry.expires_at is None and isinstance(entry.content, PatchContent):
            summary = f'"{name}" would be a lasting copy of a temporary change to a part'
            errors.append(
                error(DiagnosticCode.INVALID_ENTRY, summary, "Make that change to the lasting value.", name)
            )
    if errors:
        raise refusal_of(Code.INVALID_ENTRY, errors)


def secrets_covered(write: DraftWrite, environment: str, settings: SetSettings) -> set[str]:
    """The names that are secret in some set which an override with these settings may cover."""
    return {
        name
        for layer in layers(write.draft, environment)
        if layer.sensitive and _may_overlap(layer.settings, settings)
        for name in layer.sensitive
    }


def mark_overrides_of_new_secrets(write: DraftWrite) -> None:
    """Mark the overrides, past ones too, of the names that this write makes secret. Call it last."""
    draft = write.draft
    if not draft.newly_sensitive:
        return
    stored = write.catalogue.stored_ever({name.variable for name in draft.newly_sensitive})
    overrides = write.sensitivity.unmarked([name for name in stored if has_temporary_name(name.set)])
    existing = draft.environments({name.environment for name in overrides})
    settings = write.catalogue.last_settings(
        {*existing, *(name.environment for name in draft.newly_sensitive)} if existing else ()
    )
    settings |= {place: after.settings for place, after in draft.changed_sets.items() if after}
    draft.mark_sensitive(
        [
            override
            for override in overrides
            if override.environment in existing
            and any(
                secret.variable == override.variable
                and secret.environment in lineage(draft, override.environment)
                and _may_overlap(settings.get(secret[:2], SetSettings()), settings[override[:2]])
                for secret in draft.newly_sensitive
            )
        ]
    )


def _may_overlap(one: SetSettings, other: SetSettings) -> bool:
    for named, rest in ((one, other), (other, one)):
        if named.modules and all(map(is_literal, named.modules)):
            return rest.applies_to_any(named.modules)
    return True
