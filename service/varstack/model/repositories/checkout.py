"""A checkout's files of values, laid over the stored state for one pair and one request."""

import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Any

import msgspec

from varstack.engine.diagnostics import Tier
from varstack.engine.importing.decoding import decode_text
from varstack.engine.importing.reader import read_import
from varstack.engine.limits import Limits
from varstack.engine.resolution.inputs import Assignment
from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.draft import Draft
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.environments.environment import Environment, EnvironmentSettings
from varstack.model.environments.inheritance import check_inheritance, lineage, lineage_by
from varstack.model.names import LATEST, matches, with_prefix
from varstack.model.refusals import Code, RefusalError, refusing
from varstack.model.repositories.files import RepositoryFiles, in_service_names
from varstack.model.repositories.units import is_unit_set
from varstack.model.rules.book import RuleFiles, RuleGroup, repository_key
from varstack.model.sets.entries import Entry, Literal, encode_content
from varstack.model.sets.expression_reads import with_reads
from varstack.model.sets.layering import applying_to, layers
from varstack.model.sets.variable_set import VariableSet
from varstack.model.stamps import Stamp
from varstack.model.state import State


class CheckoutUse(StrEnum):
    """Whether the checkout's values must equal those of the last sync, replace them, or give way to them."""

    COMPARE = auto()
    LOCAL = auto()
    SYNCED = auto()


@dataclass(frozen=True, slots=True)
class CheckoutFile:
    """A file of values and its set. An `untracked` one is loaded unasked by Terraform, but is not in git."""

    path: str
    place: tuple[str, str]
    data: bytes = field(repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict)
    sensitive: tuple[str, ...] = ()
    merge: tuple[str, ...] = ()
    untracked: bool = False

    @property
    def is_automatic(self) -> bool:
        return self.settings.get("tier") is Tier.AUTOMATIC


@dataclass(frozen=True, slots=True)
class Checkout:
    """What a repository's checkout says of one pair, under the repository's own names."""

    managed_by: str
    use: CheckoutUse = CheckoutUse.COMPARE
    prefix: str | None = None
    modules: tuple[str, ...] = ()
    environments: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    files: tuple[CheckoutFile, ...] = ()
    unit: bool = False
    rules: Mapping[str, bytes] | None = field(default=None, repr=False)

    def read(self, owners: Collection[str], limits: Limits) -> RepositoryFiles:
        """The files of these environments as sets, under the service's names."""
        settings: dict[tuple[str, str], Mapping[str, Any]] = {}
        entries: dict[tuple[str, str], dict[str, EntryWrite | None]] = {}
        for file in (file for file in self.files if file.place[0] in owners):
            settings[file.place], variables = file.settings, entries.setdefault(file.place, {})
            with refusing(Code.INVALID_FILE):
                imported = read_import(file.path, file.data, limits)
            for variable in imported:
                sensitive, merge = matches(file.sensitive, variable.name), matches(file.merge, variable.name)
                entry = EntryWrite(variable.content, file=file.path, sensitive=sensitive, merge=merge)
                earlier = variables.setdefault(variable.name, entry)
                if (
                    earlier
                    and earlier.content
                    and encode_content(earlier.content) != encode_content(variable.content)
                ):
                    detail = (
                        f'{earlier.file} and {file.path} give "{variable.name}" different values for one set.'
                    )
                    raise RefusalError(Code.INVALID_FILE, detail)
        sets = {place: SetWrite(settings[place], variables) for place, variables in entries.items()}
        files = RepositoryFiles(self.prefix, None, dict.fromkeys(self.modules), self.environments, sets)
        return in_service_names(files)


@dataclass(frozen=True, eq=False)
class _CheckoutSet(VariableSet):
    """A set that lives for one request. So its `transient` values may feed ephemeral variables."""

    transient: frozenset[str] = frozenset()

    def _assignment(self, name: str, entry: Entry) -> Assignment:
        assignment = super()._assignment(name, entry)
        return replace(assignment, by_reference=True) if name in self.transient else assignment


@dataclass(frozen=True, slots=True)
class CheckoutPair:
    """One pair of a checkout. `keeper` is the repository whose stored values the checkout's stand in for."""

    state: State
    actor: Actor
    keeper: str
    environment: str
    module: str
    stamp: Stamp
    limits: Limits

    def laid_over(self, checkout: Checkout, ephemerals: Collection[str]) -> Draft:
        """The state as a sync of the checkout would leave it, as far as this pair can tell."""
        draft = self.environments_of(checkout)
        members = lineage(draft, self.environment)
        is_listed = self.environment in checkout.environments
        owners = _lineage_in(checkout, self.environment) if is_listed else members
        files = checkout.read(owners, self.limits)
        stored = {
            (variable_set.environment, variable_set.name): variable_set
            for own in draft.sets(members).values()
            for variable_set in own
        }
        own = [
            variable_set
            for variable_set in stored.values()
            if variable_set.settings.managed_by == self.keeper
        ]
        secrets = frozenset(name for variable_set in own for name in variable_set.sensitive)
        for held in own:
            by_hand = {name: entry for name, entry in held.entries.items() if not entry.file}
            stored[held.environment, held.name] = replace(held, entries=by_hand, earlier={})
            draft.change_set(held.environment, held.name, stored[held.environment, held.name])
        for place, change in files.sets.items():
            draft.change_set(*place, self._filled(place, stored.get(place), change, secrets, ephemerals))
        return draft

    def with_rules(self, draft: Draft, checkout: Checkout) -> Draft:
        """The draft, with the checkout's rules in place of the keeper's, if it says which it has.

        They read the stored secrets, since only a caller who may see those can send a checkout.
        """
        if checkout.rules is None:
            return draft
        environments = checkout.read((), self.limits).environments
        with refusing(Code.INVALID_FILE):
            source = RuleFiles(
                {path: decode_text(path, data) for path, data in sorted(checkout.rules.items())},
                self.keeper,
                checkout.prefix,
                {name: tuple(given["uses"]) for name, given in environments.items()},
                (self.module,),
                tuple(with_prefix(checkout.prefix, name) for name in checkout.modules),
            )
            draft.change_rules(repository_key(self.keeper), RuleGroup.parse(source, self.stamp, self.limits))
        return draft

    def without_unit_values(self, checkout: Checkout) -> Draft:
        """The state without the synced values of units, so that one which a unit has dropped is gone."""
        draft = self.environments_of(checkout)
        for held in self._sets(draft):
            if is_unit_set(held.name) and held.settings.managed_by == self.keeper:
                by_hand = {name: entry for name, entry in held.entries.items() if not entry.file}
                draft.change_set(held.environment, held.name, replace(held, entries=by_hand, earlier={}))
        return draft

    def environments_of(self, checkout: Checkout) -> Draft:
        """The environment and its ancestors with the checkout's parents, pin and workspace added.

        A new parent's stored sets and outputs stay out of reach, unless the caller could fetch there.
        """
        draft, state = Draft(self.state, self.stamp), self.state
        if self.environment not in checkout.environments:
            state.require_environment(self.environment)
            return draft
        given = checkout.read((), self.limits).environments
        _require_declared_parents(given)
        for name in _lineage_in(checkout, self.environment):
            stored = state.environment(name)
            settings, parents = (
                stored.settings if stored else EnvironmentSettings(),
                given[name].get("inherits", ()),
            )
            changes: dict[str, object] = {
                "inherits": (*(parent for parent in settings.inherits if parent not in parents), *parents)
            }
            changes |= {"workspace": given[name]["workspace"]} if "workspace" in given[name] else {}
            if self.module in given[name]["uses"]:
                version = given[name]["uses"][self.module] or settings.uses.get(self.module, LATEST)
                # The others decide whose outputs its expressions read.
                others = {module: pin or LATEST for module, pin in given[name]["uses"].items()}
                changes["uses"] = {**others, **settings.uses, self.module: version}
            settings = msgspec.structs.replace(settings, **changes)
            draft.changed_environments[name] = Environment(name, settings, self.stamp)
        check_inheritance(draft, [self.environment], [], self.limits)
        had = lineage(state, self.environment) if state.environment(self.environment) else []
        for name in lineage(draft, self.environment):
            if name not in had and not self.actor.may(Permission.REVEAL, name, self.module):
                draft.hidden_outputs.add(name)
                for hidden in state.sets([name])[name]:
                    draft.change_set(name, hidden.name, None)
        return draft

    def differences(self, one: State, other: State, declared: Collection[str]) -> list[str]:
        """The variables to which the repository's files give other values in one state than in the other."""
        old, new = self._file_values(one), self._file_values(other)
        names = with_reads(declared, [*self._sets(one), *self._sets(other)])
        return sorted(name for name in names if old.get(name) != new.get(name))

    def with_ephemerals(self, checked_out: State, ephemerals: Collection[str]) -> Draft | None:
        """The stored state, with the checkout's values for ephemeral variables that no set has."""
        sets = self._sets(self.state)
        wanted = {
            name for name in ephemerals if not any(name in variable_set.entries for variable_set in sets)
        }
        draft = Draft(self.state, self.stamp)
        for held in self._sets(checked_out):
            if entries := {name: held.entries[name] for name in wanted & held.entries.keys()}:
                name = f"{held.name}.ephemeral"
                draft.change_set(held.environment, name, replace(held, name=name, entries=entries))
        return draft if draft.changed_sets else None

    def automatic_names(self) -> set[str]:
        """The names of the files that Terraform loads unasked, of which the service has the values."""
        sets = (
            variable_set
            for variable_set in self._sets(self.state)
            if variable_set.settings.tier is Tier.AUTOMATIC
        )
        return {
            posixpath.basename(entry.file)
            for variable_set in sets
            for entry in variable_set.entries.values()
            if entry.file
        }

    def _filled(
        self,
        place: tuple[str, str],
        stored: VariableSet | None,
        change: SetWrite,
        secrets: frozenset[str],
        ephemerals: Collection[str],
    ) -> VariableSet | None:
        """Stored entries are kept only if they applied before, so a checkout can't widen a set to read it."""
        settings = replace(change.settings_over(None), managed_by=self.keeper)
        if not settings.applies_to(self.module):
            return stored
        reached = stored and stored.settings.applies_to(self.module)
        if stored and not (
            reached and (stored.settings.inheritable or stored.environment == self.environment)
        ):
            stored = None
        written = {name: entry for name, entry in change.variables.items() if entry}
        entries = {
            name: Entry(entry.content, self.stamp, merge=bool(entry.merge), file=entry.file)
            for name, entry in written.items()
            if entry.content
        }
        sensitive = secrets.union(
            stored.sensitive if stored else (), (n for n, e in written.items() if e.sensitive)
        )
        transient = frozenset(entries).intersection(ephemerals)
        entries = {**(stored.entries if stored else {}), **entries}
        return _CheckoutSet(*place, settings, entries, sensitive, self.stamp, transient=transient)

    def _sets(self, state: State) -> Sequence[VariableSet]:
        exists = state.environment(self.environment) is not None
        return applying_to(self.module, layers(state, self.environment)) if exists else []

    def _file_values(self, state: State) -> dict[str, list[bytes]]:
        """For each name, the winning value of the repository's files, after those that it merges over."""
        values: dict[str, list[bytes]] = {}
        for variable_set in self._sets(state):
            for name, entry in (
                variable_set.entries.items() if variable_set.settings.managed_by == self.keeper else ()
            ):
                if entry.file and not is_unit_set(variable_set.name):
                    text = encode_content(entry.content) if isinstance(entry.content, Literal) else b""
                    values[name] = [*(values.get(name, ()) if entry.merge else ()), text]
        return values


def _require_declared_parents(environments: Mapping[str, Mapping[str, Any]]) -> None:
    for name, given in environments.items():
        if missing := [parent for parent in given.get("inherits", ()) if parent not in environments]:
            detail = (
                f'In the checkout, {name} inherits from "{missing[0]}", which varstack.toml doesn\'t declare.'
            )
            raise RefusalError(Code.UNKNOWN_PARENT, detail)


def _lineage_in(checkout: Checkout, name: str) -> list[str]:
    try:
        return lineage_by(lambda member: checkout.environments[member].get("inherits", ()), name)
    except RecursionError:
        detail = f"In the checkout, the ancestors of {name} inherit in a cycle."
        raise RefusalError(Code.INHERITANCE_CYCLE, detail) from None
