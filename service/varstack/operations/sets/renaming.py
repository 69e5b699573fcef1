"""Renaming a variable in every set that applies to a module, with the pins, in one revision."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.expressions import with_variable_renamed
from varstack.engine.resolution.inputs import ExprContent
from varstack.engine.suggestions import did_you_mean
from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.options import WriteOptions
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.environments.environment import Environment
from varstack.model.names import LATEST, matches, overlap
from varstack.model.refusals import Code, RefusalError, refusing
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.changes.bulk import Changed, changed_view
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.context import RequestContext
from varstack.operations.views.writes import Written
from varstack.store.state import catalogue
from varstack.store.state.snapshot import Snapshot


@dataclass(frozen=True, slots=True)
class Rename:
    """A request to rename. With a `version`, every environment that uses the module moves to it."""

    module: str
    old: str
    new: str
    version: str | None = None


def rename(context: RequestContext, wanted: Rename, options: WriteOptions) -> Written[Changed]:
    """Rename a variable. It needs the right to write in every environment that it touches."""
    context.actor.require(Permission.WRITE)
    if wanted.old == wanted.new:
        raise RefusalError(Code.INVALID_REQUEST, "The old name and the new one are the same.")
    notes: list[Diagnostic] = []

    def build(snapshot: Snapshot) -> ChangeSet:
        renaming = _Renaming(context, wanted, snapshot)
        changes, notes[:] = renaming.changes(), renaming.notes
        return changes

    def view(write: PendingWrite) -> Changed:
        write.warnings += notes
        return changed_view(write)

    options = replace(
        options, message=options.message or f"Rename {wanted.old} to {wanted.new} for {wanted.module}"
    )
    return apply(context, build, options, WriteTarget(lambda snapshot: snapshot.revision, view))


class _Renaming:
    def __init__(self, context: RequestContext, wanted: Rename, snapshot: Snapshot) -> None:
        self._actor, self._wanted, self._snapshot = context.actor, wanted, snapshot
        self._version = snapshot.require_module_version(wanted.module, wanted.version or LATEST)
        self._budget = Budget(context.limits)
        self._readers = self._sets_reading(wanted.old)
        self.notes: list[Diagnostic] = []

    def changes(self) -> ChangeSet:
        wanted, snapshot = self._wanted, self._snapshot
        declared = snapshot.module(self._version).variables
        if wanted.new not in declared:
            advice = did_you_mean(wanted.new, declared) or "Upload the version that does, first."
            raise RefusalError(
                Code.INVALID_REQUEST, f'{self._version} doesn\'t declare "{wanted.new}". {advice}'
            )
        stored = catalogue.stored_now(snapshot, [wanted.old, wanted.new])
        snapshot.sets({name.environment for name in stored})
        holders = dict.fromkeys(snapshot.require_set(name.environment, name.set) for name in stored)
        applying = [
            variable_set for variable_set in holders if variable_set.settings.applies_to(wanted.module)
        ]
        for held in applying:
            self._actor.require(Permission.WRITE, held.environment)
            self._refuse_if_in_use(held)
        sets = {
            (variable_set.environment, variable_set.name): self._renamed(variable_set)
            for variable_set in applying
            if wanted.old in variable_set.entries
        }
        for reader in self._readers:
            if reader.settings.applies_to(wanted.module):
                place = (reader.environment, reader.name)
                sets[place] = self._mended(reader, sets.get(place, SetWrite()))
        if not sets:
            detail = (
                f'No set that applies to {wanted.module} holds "{wanted.old}", so there is nothing to rename.'
            )
            raise RefusalError(Code.INVALID_REQUEST, detail)
        settings = {user.name: dict(self._settings(user)) for user in snapshot.all_environments()}
        environments = {name: EnvironmentWrite(given) for name, given in settings.items() if given}
        return ChangeSet(environments=environments, sets=sets, judged_together=True)

    def _refuse_if_in_use(self, variable_set: VariableSet) -> None:
        """An earlier rename, for another module, may have left both names with one value."""
        old, new = self._wanted.old, self._wanted.new
        if new in variable_set.entries:
            identities = {
                entry.identity(variable_set.stored_name(name))
                for name, entry in variable_set.entries.items()
                if name in (old, new)
            }
            if (old in variable_set.entries and len(identities) == 1) or (
                old not in variable_set.entries and variable_set.entries[new].renamed_from == old
            ):
                return
            raise RefusalError(
                Code.IN_USE,
                f'{variable_set} holds "{new}" already. Remove it there first, or choose another name.',
            )
        if other := next(
            (name for name in self._needing(variable_set, new) if name != self._wanted.module), None
        ):
            detail = (
                f'{other} declares "{new}" too, and would get the value in {variable_set}. Narrow that set.'
            )
            raise RefusalError(Code.IN_USE, detail)

    def _renamed(self, variable_set: VariableSet) -> SetWrite:
        old, new, entry = self._wanted.old, self._wanted.new, variable_set.entries[self._wanted.old]
        variables: dict[str, EntryWrite | None] = {}
        if new not in variable_set.entries:
            variables[new] = EntryWrite(
                copy_of=variable_set.stored_name(old),
                expires_at=entry.expires_at,
                promote=entry.promote,
                moves=True,
            )
        if needing := self._needing(variable_set, old):
            summary = f'"{old}" stays in {variable_set}, because {", ".join(needing)} still declares it'
            self.notes.append(Diagnostic(Severity.INFO, DiagnosticCode.OLD_NAME_KEPT, summary, variable=old))
        elif self._other_reader(variable_set):
            summary = f'"{old}" stays in {variable_set}, because an expression for another module reads it'
            self.notes.append(Diagnostic(Severity.INFO, DiagnosticCode.OLD_NAME_KEPT, summary, variable=old))
        else:
            variables[old] = None
        return SetWrite(variables=variables)

    def _sets_reading(self, name: str) -> list[VariableSet]:
        snapshot = self._snapshot
        if name not in snapshot.expression_reads().variables:
            return []
        owned = snapshot.sets([environment.name for environment in snapshot.all_environments()])
        return [
            variable_set
            for sets in owned.values()
            for variable_set in sets
            if any(name in expression.variables for expression in variable_set.expressions.values())
        ]

    def _other_reader(self, holder: VariableSet) -> bool:
        """Whether an expression that is not mended may get the old name from this set."""
        return any(
            not reader.settings.applies_to(self._wanted.module)
            and overlap(reader.settings.module_globs, holder.settings.module_globs)
            for reader in self._readers
        )

    def _mended(self, reader: VariableSet, change: SetWrite) -> SetWrite:
        """The change, with the new name in each of the set's expressions that reads the old one."""
        wanted, variables = self._wanted, dict(change.variables)
        self._actor.require(Permission.WRITE, reader.environment)
        still_old = set(self._needing(reader, wanted.old))
        for name, entry in reader.entries.items():
            if isinstance(entry.content, ExprContent) and wanted.old in entry.content.expression.variables:
                if others := sorted(still_old.intersection(self._needing(reader, name)) - {wanted.module}):
                    detail = (
                        f"The expression of {name} in {reader} is for {others[0]} too, which still declares "
                        f'"{wanted.old}". Give each module its own expression first.'
                    )
                    raise RefusalError(Code.IN_USE, detail)
                with refusing(Code.INVALID_ENTRY):
                    text = with_variable_renamed(entry.content.text, wanted.old, wanted.new, self._budget)
                variables.setdefault(name, EntryWrite(ExprContent(text), mends=True))
        return SetWrite(variables=variables)

    def _needing(self, variable_set: VariableSet, name: str) -> list[str]:
        """The modules that are used where the set is seen, and that will declare the name."""
        snapshot, wanted = self._snapshot, self._wanted
        family = snapshot.with_descendants([variable_set.environment])
        pins = {
            (module, wanted.version if module == wanted.module and wanted.version else pin)
            for member in family
            if variable_set.settings.inheritable or member.name == variable_set.environment
            for module, pin in member.settings.uses.items()
            if variable_set.settings.applies_to(module)
        }
        return sorted(
            {
                module
                for module, pin in pins
                if name in snapshot.module(snapshot.require_module_version(module, pin)).variables
            }
        )

    def _settings(self, user: Environment) -> Iterator[tuple[str, Any]]:
        """Its pin, and the lists that name the variable. The old name stays in those, for other modules."""
        wanted, settings = self._wanted, user.settings
        if wanted.module in settings.uses:
            resolved = self._snapshot.require_module_version(wanted.module, settings.uses[wanted.module])
            if wanted.version and resolved != self._version:
                yield "uses", {wanted.module: wanted.version}
            if wanted.old in (explicit := settings.policy.require_explicit) and not matches(
                explicit, wanted.new
            ):
                yield "policy", {"require_explicit": [*explicit, wanted.new]}
        supplied = {
            modules: [*globs, wanted.new]
            for modules, globs in settings.supplied.items()
            if matches([modules], wanted.module) and wanted.old in globs and not matches(globs, wanted.new)
        }
        if supplied:
            yield "supplied", supplied
