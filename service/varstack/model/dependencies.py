"""What the answer for a pair, a module in an environment, depends on. A new kind of dependency goes here.

There are two levels. *Keys* name what an answer may depend on, and take only settings to work out. They
tell which cached answers a write makes stale, and which pairs a check, a race or a review must look at.
A *fingerprint* says exactly what the answer does depend on. Two of them tell which variables can differ.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from msgspec import Struct

from varstack.engine.codes import DiagnosticCode
from varstack.engine.expressions import OutputName
from varstack.engine.resolution.inputs import ExpressionScope, OutputValue
from varstack.model.audit.events import Event
from varstack.model.changes.draft import Draft
from varstack.model.environments.environment import Environment, EnvironmentSettings, Policy
from varstack.model.environments.inheritance import lineage, supplied_globs
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import is_literal
from varstack.model.outputs.lookup import produced_output, producer_of, unproduced_output
from varstack.model.resolution.never_declared import undeclared_in
from varstack.model.rules.book import Coverage
from varstack.model.rules.rule import NO_RULES, PairRules, RuleKind
from varstack.model.sets.expression_reads import with_readers, with_reads
from varstack.model.sets.layering import Layers, layers
from varstack.model.sets.variable_set import SetOutline, SetSettings, VariableSet
from varstack.model.state import State, StoredState

# They decide what a descendant gets, whether a missing value is an error, and who can inherit its secrets.
_INHERITED_SETTINGS = ("inherits", "supplied", "heirs")
_EMPTY: frozenset[str] = frozenset()


class DependencyKey(Struct, frozen=True, gc=False):
    """Something stored that an answer can depend on, and that a write can change."""


class OwnedKey(DependencyKey, frozen=True):
    """A key that belongs to an environment. Only that one and its descendants can depend on it."""

    environment: str


class EnvironmentKey(OwnedKey, frozen=True):
    """An environment's settings."""


class SetsKey(OwnedKey, frozen=True):
    """An environment's sets that name the module. With None, those that have a glob, or apply to all."""

    module: str | None


class OutputsKey(OwnedKey, frozen=True):
    """The outputs published in an environment, and the versions of the modules whose outputs it reads."""


class ModuleKey(DependencyKey, frozen=True):
    """A module's versions."""

    module: str


class DeclarationsKey(DependencyKey, frozen=True):
    """Which modules have ever declared which names, and which names an expression has ever read."""


class SecretStoresKey(DependencyKey, frozen=True):
    """The settings of the secret stores."""


class RulesKey(DependencyKey, frozen=True):
    """The rules, an admin's and the repositories'."""


DECLARATIONS, SECRET_STORES, RULES = DeclarationsKey(), SecretStoresKey(), RulesKey()


def dependency_keys(members: Sequence[Environment], module: str | None) -> Iterator[DependencyKey]:
    """The keys that a pair's answer may depend on. `members` is the lineage of the pair's environment.

    With no module, these are the keys that all of the environment's pairs share.
    """
    for member in members:
        yield SetsKey(member.name, None)
        yield EnvironmentKey(member.name)
        yield OutputsKey(member.name)
        if module is not None:
            yield SetsKey(member.name, module)
    if module is not None:
        yield ModuleKey(module)
    if members and _reads_every_name(members[-1].settings.policy):
        yield DECLARATIONS
    yield SECRET_STORES
    yield RULES


def set_keys(environment: str, module_globs: Iterable[str]) -> set[DependencyKey]:
    """The keys that change with a set that applies to these modules."""
    return {SetsKey(environment, glob if is_literal(glob) else None) for glob in module_globs}


def changed_keys(draft: Draft) -> set[DependencyKey]:
    """The keys that a draft changes. The store's journal gives the same for saved revisions."""
    keys: set[DependencyKey] = {
        *map(EnvironmentKey, draft.changed_environments),
        *map(ModuleKey, draft.uploads),
        *(OutputsKey(owner) for owner, _ in draft.changed_outputs),
    }
    keys |= reader_keys(draft, keys)
    if draft.expression_reads().variables != draft.base.expression_reads().variables:
        keys.add(DECLARATIONS)
    for (owner, _), versions in draft.set_versions().items():
        keys |= set_keys(owner, [glob for side in versions if side for glob in side.settings.module_globs])
    for module, upload in draft.uploads.items():
        if any(
            module not in known for known in draft.base.modules_declaring(upload.module.variables).values()
        ):
            keys.add(DECLARATIONS)
    if draft.changed_stores:
        keys.add(SECRET_STORES)
    if draft.changed_rules:
        keys.add(RULES)
    return keys


def reader_keys(state: State, keys: Iterable[DependencyKey]) -> set[DependencyKey]:
    """The keys that change with these modules' versions, since a version says which outputs there are."""
    modules = [key.module for key in keys if isinstance(key, ModuleKey)]
    if not modules:
        return set()
    is_read_by_rule = not state.rules().producers.isdisjoint(modules)
    return {
        *map(OutputsKey, state.expression_reads().readers_of(modules)),
        *([RULES] if is_read_by_rule else []),
    }


def inherited_keys(events: Iterable[Event]) -> set[DependencyKey]:
    """The keys of the environments in which the events change something that descendants see."""
    return {
        EnvironmentKey(event.environment) for event in events if event.environment and is_inherited(event)
    }


def is_inherited(event: Event) -> bool:
    sides: Sequence[object] = (event.before, event.after)
    if event.set:
        return event.inheritable or any(isinstance(side, SetSettings) and side.inheritable for side in sides)
    return inherited_settings(event.before) != inherited_settings(event.after)


def inherited_settings(side: object) -> dict[str, object]:
    """The settings of an environment that bear on its descendants. Anything else has the defaults."""
    settings = side if isinstance(side, EnvironmentSettings) else EnvironmentSettings()
    return {name: getattr(settings, name) for name in _INHERITED_SETTINGS}


def owners_of(keys: Iterable[DependencyKey]) -> set[str]:
    return {key.environment for key in keys if isinstance(key, OwnedKey)}


def global_keys(keys: Iterable[DependencyKey]) -> set[DependencyKey]:
    """Those of the keys that belong to no environment, so that any environment may depend on them."""
    return {key for key in keys if not isinstance(key, OwnedKey)}


def depends_on(state: State, environment: Environment, keys: AbstractSet[DependencyKey]) -> bool:
    """Whether the environment, or any of its pairs, may depend on one of the keys."""
    members = members_of(state, environment.name)
    return any(
        not keys.isdisjoint(dependency_keys(members, module)) for module in (None, *environment.settings.uses)
    )


def dependent_environments(state: StoredState, keys: AbstractSet[DependencyKey]) -> set[str]:
    """The environments that may depend on the keys, including any owner that doesn't exist yet."""
    owners = owners_of(keys)
    names = owners | {environment.name for environment in state.with_descendants(owners)}
    if shared := global_keys(keys):
        names.update(user.name for user in state.all_environments() if depends_on(state, user, shared))
    return names


class DraftReach:
    """Finds the pairs that a draft may change, without reading any set that the draft leaves alone.

    `names` are the only variables that can differ, or None if any can.
    """

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._keys = changed_keys(draft)
        self.names = self._changed_names()
        self._readers = (
            None if self.names is None else _EMPTY.union(*draft.modules_declaring(self.names).values())
        )

    def modules(self, environment: Environment) -> list[str]:
        """Those of the environment's modules whose answers may change, by name."""
        modules = set(environment.settings.uses)
        if self._readers is not None and not _reads_every_name(environment.settings.policy):
            modules &= self._readers
        members = members_of(self._draft, environment.name) if modules else ()
        return sorted(name for name in modules if not self._keys.isdisjoint(dependency_keys(members, name)))

    def _changed_names(self) -> set[str] | None:
        """None if the draft changes more than sets, or a name that an expression may read."""
        if not all(isinstance(key, SetsKey) for key in self._keys):
            return None
        names = set[str]()
        for before, after in self._draft.set_versions().values():
            if before and after and before.settings == after.settings:
                names |= _changed_in_set(before.outline, after.outline)
            else:
                names.update(before.entries if before else (), after.entries if after else ())
        if not names.isdisjoint(self._draft.expression_reads().variables):
            return None
        return names


class Values(NamedTuple):
    """All that decides which values a module is given. A change here can refuse a write.

    `external` has, for each entry that reads something outside its set, the variable and what it reads.
    """

    sets: tuple[SetOutline, ...]
    external: frozenset[tuple[str, Hashable]]
    workspace: str | None
    supplied: frozenset[str]


class Fingerprint(NamedTuple):
    """Exactly what a pair's answer depends on. It has no value in it, and is good until a purge.

    Equal fingerprints of stored pairs give equal answers. Two drafts that differ may have equal ones.
    `undeclared` are the stored names that the policy refuses because no module has ever declared them.
    `conditions` are the company's rules of that kind which cover the pair.
    """

    version: ModuleVersion
    policy: Policy
    values: Values
    undeclared: frozenset[str]
    conditions: PairRules = NO_RULES

    def has_same_rules(self, other: "Fingerprint") -> bool:
        """Whether the values are held to the same declarations, policy and conditions."""
        return (
            (self.version is other.version or self.version == other.version)
            and (self.policy is other.policy or self.policy == other.policy)
            and self.conditions == other.conditions
        )

    def weight(self) -> int:
        """About its size in bytes. Fingerprints share their sets' outlines, so it counts a part of each."""
        return (
            250
            + 8 * len(self.conditions.rules)
            + sum([20 + 4 * len(outline.entries) for outline in self.values.sets])
        )


class PairInputs(NamedTuple):
    """What a pair is resolved from: its fingerprint, and the sets that apply, lowest first.

    It has a `scope` if any of those sets has an expression.
    """

    fingerprint: Fingerprint
    sets: Sequence[VariableSet]
    scope: ExpressionScope | None = None

    def with_reads(self, variables: Collection[str]) -> Collection[str]:
        """These variables, and every name that their expressions may read."""
        return with_reads(variables, self.sets) if self.scope else variables

    def after(self, time: datetime, variables: Collection[str]) -> "PairInputs":
        """The inputs as they will be at that time. A set that loses an entry keeps only what these need."""
        sets, needed = [], set(self.with_reads(variables))
        for layer in self.sets:
            entries, ends = layer.entries, layer.ends
            if ended := {name for name in needed & ends.keys() if ends[name] <= time}:
                left = sorted((needed & entries.keys()) - ended)
                sets.append(replace(layer, entries={name: entries[name] for name in left}))
            else:
                sets.append(layer)
        return self._replace(sets=sets)

    def key_for(self, variables: Collection[str]) -> Hashable:
        """Pairs of one state and version that have equal keys get equal results for these variables."""
        _, policy, values, _, conditions = self.fingerprint
        names = self.with_reads(variables)
        sets = [layer for layer in self.sets if not layer.entries.keys().isdisjoint(names)]
        external = frozenset(item for item in values.external if item[0] in names) if self.scope else None
        return policy, values.workspace, values.supplied, external, conditions.narrowed_to(variables), *sets


class InputReader:
    """Reads the inputs of pairs from one state. It works out each environment's layers once."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._members = cache(partial(members_of, state))
        self._layers = cache(partial(Layers, state))
        self._produced: dict[tuple[str, OutputName], OutputValue] = {}
        self._outputs = cache(self._output)
        self._coverage: Coverage | None = None

    def keys(self, environment: Environment | None, module: str | None) -> list[DependencyKey]:
        keys = list(dependency_keys(self._members(environment.name) if environment else (), module))
        # A version says which outputs there are, and so whether a rule that reads one applies.
        return keys + [ModuleKey(name) for name in self._state.rules().producers]

    def read(self, environment: Environment | None, version: ModuleVersion) -> PairInputs:
        """With no environment, nothing is stored."""
        if environment is None:
            return PairInputs(
                Fingerprint(version, Policy(), Values((), frozenset(), None, _EMPTY), _EMPTY), ()
            )
        state, settings = self._state, environment.settings
        sets = self._layers(environment.name).applying_to(version.module)
        scope = self.scope(environment.name, sets)
        values = Values(
            tuple([layer.outline for layer in sets]),
            _external_inputs(state, sets, scope),
            settings.workspace,
            supplied_globs(self._members(environment.name), version.module) or _EMPTY,
        )
        undeclared = undeclared_names(state, sets) if _reads_every_name(settings.policy) else _EMPTY
        conditions = self.rules(environment.name, version.module)
        return PairInputs(Fingerprint(version, settings.policy, values, undeclared, conditions), sets, scope)

    def rules(self, environment: str, module: str, across_pairs: bool = False) -> PairRules:
        """The conditions that cover a pair, or with `across_pairs` the `unique` and `disjoint` rules."""
        book = self._state.rules()
        if not book.groups:
            return NO_RULES
        self._coverage = self._coverage or Coverage(book)
        covering = self._coverage.rules([member.name for member in self._members(environment)], module)
        rules = tuple([rule for rule in covering if (rule.id.kind is not RuleKind.CONDITION) is across_pairs])
        outputs = sorted({name for rule in rules for name in rule.outputs.values()})
        return PairRules(
            rules,
            environment if any(rule.reads_environment for rule in rules) else None,
            tuple([self._outputs(environment, name) for name in outputs]),
        )

    def scope(self, environment: str, sets: Sequence[VariableSet]) -> ExpressionScope | None:
        """What the expressions of these sets get in the environment, or None if they have none."""
        expressions = [expression for layer in sets for expression in layer.expressions.values()]
        if not expressions:
            return None
        names = {name for expression in expressions for name in expression.outputs}
        return ExpressionScope(environment, {name: self._outputs(environment, name) for name in names})

    def _output(self, environment: str, name: OutputName) -> OutputValue:
        members = self._members(environment)
        if (producer := producer_of(self._state, members, name.module)) is None:
            return unproduced_output(self._state, members, name)
        if (key := (producer.name, name)) not in self._produced:
            self._produced[key] = produced_output(self._state, producer, name)
        return self._produced[key]


Pair = tuple[str, str]


class ChangedNames:
    """Tells which variables can differ between two fingerprints. It compares each two sets once."""

    def __init__(self) -> None:
        self._in_sets: dict[tuple[SetOutline, SetOutline], frozenset[str]] = {}

    def between(self, one: Fingerprint, other: Fingerprint) -> frozenset[str] | None:
        """None if something differs that may bear on any variable, such as the version."""
        old, new = one.values, other.values
        if not one.has_same_rules(other) or old[2:] != new[2:] or one.undeclared != other.undeclared:
            return None
        before, after = (
            {outline.place: outline for outline in old.sets},
            {outline.place: outline for outline in new.sets},
        )
        if [place for place in before if place in after] != [place for place in after if place in before]:
            return None
        names = {name for name, _ in old.external ^ new.external}
        for place, outline in (before | after).items():
            if place not in before or place not in after:
                names.update(outline.entries)
            elif before[place] is not outline:
                names |= self._in_set(before[place], outline)
        return frozenset(with_readers(names, (*old.sets, *new.sets)))

    def _in_set(self, before: SetOutline, after: SetOutline) -> frozenset[str]:
        if (names := self._in_sets.get((before, after))) is None:
            names = self._in_sets[before, after] = _changed_in_set(before, after)
        return names


def reads_differently(before: State, after: State, environment: Environment) -> bool:
    """Whether the sets that the environment had `before` get something else from outside them `after`."""
    sets = layers(before, environment.name)
    old, new = (
        _external_inputs(state, sets, InputReader(state).scope(environment.name, sets))
        for state in (before, after)
    )
    return old != new or (
        _reads_every_name(environment.settings.policy)
        and undeclared_names(before, sets) != undeclared_names(after, sets)
    )


def has_other_rules(before: State, after: State, environment: Environment) -> bool:
    """Whether a rule that covers the environment, or some module that it uses, comes, goes or changes."""
    names = lineage(before, environment.name)
    modules: Collection[str | None] = environment.settings.uses.keys() or {None}
    old, new = (
        {(module, rule.id, rule.text) for module in modules for rule in coverage.rules(names, module)}
        for coverage in (Coverage(before.rules()), Coverage(after.rules()))
    )
    return old != new


def undeclared_names(state: State, sets: Sequence[VariableSet]) -> frozenset[str]:
    """The stored names, each after its set's, that no module to which the set applies has ever declared."""
    state.modules_declaring({name for layer in sets for name in layer.entries})
    names = [f"{layer}/{name}" for layer in sets for name in undeclared_in(state, layer, layer.entries)]
    return frozenset(names) if names else _EMPTY


_NO_EXTERNAL_INPUTS: frozenset[tuple[str, Hashable]] = frozenset()


def _external_inputs(
    state: State, sets: Iterable[VariableSet], scope: ExpressionScope | None
) -> frozenset[tuple[str, Hashable]]:
    """Where each secret reference leads and whether it may, and what each expression gets from the scope."""
    inputs: list[tuple[str, Hashable]] = []
    for layer in sets:
        for name, expression in layer.expressions.items():
            assert scope, "sets with expressions have a scope"
            inputs += [(name, scope.outputs[output].identity) for output in expression.outputs]
            if expression.reads_environment:
                inputs.append((name, scope.environment))
        for name, reference in layer.references.items():
            store = state.secret_store(reference.store)
            target = store and (store.location, store.allows(layer.environment, reference.path))
            inputs.append((name, (str(layer), target)))
    return frozenset(inputs) if inputs else _NO_EXTERNAL_INPUTS


def _reads_every_name(policy: Policy) -> bool:
    """Whether a stored name can make a pair invalid even though its module has never declared it."""
    return DiagnosticCode.NEVER_DECLARED in policy.errors


def _changed_in_set(before: SetOutline, after: SetOutline) -> frozenset[str]:
    if before.standing != after.standing:
        return frozenset([*before.entries, *after.entries])
    return frozenset(name for name, _ in before.entries.items() ^ after.entries.items())


def members_of(state: State, environment: str) -> list[Environment]:
    names = lineage(state, environment)
    by_name = state.environments(names)
    return [by_name[name] for name in names]
