"""The difference between two resolutions of a pair, evaluated only as far as the changed names reach."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.parts import Part, part_reached_by
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.dependencies import ChangedNames, Fingerprint, PairInputs
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.equality import same_value
from varstack.model.resolution.resolved_module import ResolvedModule, ValidationResult
from varstack.model.resolution.resolver import Resolver
from varstack.model.rules.rule import Rule

# A part that takes more than this share of a budget may put the whole past it.
_COSTLY_SHARE = 0.02


class _Reach(NamedTuple):
    """What some changed names reach in a module: the variables alone, and with all rules that read them."""

    variables: Part
    rules: Part
    rules_if_valid: Part


_NO_PART = Part(frozenset(), frozenset())
_NO_REACH = _Reach(_NO_PART, _NO_PART, _NO_PART)


@dataclass(frozen=True, slots=True)
class ValueChange:
    """A variable before and after. A side is None where the module doesn't declare it."""

    variable: str
    before: ResolvedVariable | None
    after: ResolvedVariable | None


@dataclass(frozen=True, slots=True, eq=False)
class ResolutionDiff:
    """How a pair's answer differs. `added` are the diagnostics that weren't there before.

    `old` and `new` are each side's diagnostics: all if `is_whole`, and else those of the part that differs.
    Where the new part has none, the old part is not evaluated.
    """

    changes: tuple[ValueChange, ...]
    added: tuple[Diagnostic, ...]
    old: tuple[Diagnostic, ...]
    new: tuple[Diagnostic, ...]
    is_whole: bool
    runs_over_budget: bool = False


class Differ:
    """Compares pairs between two states. Where several give a part the same input, it is evaluated once."""

    def __init__(self, before: Resolver, after: Resolver) -> None:
        self.before, self.after = before, after
        before.share_work_with(after)
        self._names = ChangedNames()
        self._reaches: dict[Hashable, _Reach | None] = {}
        self._diffs: dict[Hashable, ResolutionDiff | None] = {}
        self._clean_diffs: dict[Hashable, ResolutionDiff | None] = {}

    @property
    def effort(self) -> int:
        return self.before.effort + self.after.effort

    def between(
        self, before: PairInputs | None, after: PairInputs, was_valid: bool = False
    ) -> ResolutionDiff | None:
        """The pair's diff, or None if nothing that the module reads differs. `was_valid` saves work."""
        if before is None:
            return self._whole(None, after)
        reach = self._reach(before.fingerprint, after.fingerprint)
        if reach is _NO_REACH:
            return None
        if reach is None:
            return self._whole(before, after)
        rules = reach.rules_if_valid if was_valid else reach.rules
        key = _key(rules, before, after)
        if key not in self._diffs:
            self._diffs[key] = self._partial(before, after, reach.variables, rules)
        return self._diffs[key] or self._whole(before, after)

    def part_between(self, one: Fingerprint, other: Fingerprint) -> Part | None:
        """The part of the module that can differ between the two, or None if that may be all of it."""
        reach = self._reach(one, other)
        return reach.rules if reach else None

    def _reach(self, one: Fingerprint, other: Fingerprint) -> _Reach | None:
        if one == other:
            return _NO_REACH
        names = self._names.between(one, other)
        if not names:
            return None if names is None else _NO_REACH
        key = (other.version, names, other.conditions.rules)
        if key not in self._reaches:
            self._reaches[key] = self._reach_of(*key)
        return self._reaches[key]

    def _reach_of(
        self, version: ModuleVersion, names: frozenset[str], conditions: tuple[Rule, ...]
    ) -> _Reach | None:
        declarers = self.after.state.modules_declaring(names)
        own = frozenset(name for name in names if version.module in declarers[name])
        if not own:
            return _NO_REACH
        module = self.after.module(version)
        # The warning of a name that only an earlier version declares looks at every variable.
        rules = part_reached_by(module, own) if own <= module.variables.keys() else None
        if rules is None:
            return None
        reached = (rule.variables for rule in conditions if own & rule.variables)
        read = rules.variables.union(*(names for names in reached if names <= module.variables.keys()))
        rules = replace(rules, variables=read)
        return _Reach(Part(own, frozenset()), rules, replace(rules, was_valid=True))

    def _partial(
        self, before: PairInputs, after: PairInputs, changed: Part, rules: Part
    ) -> ResolutionDiff | None:
        """The diff of one part, or None if only the whole can tell, as when a side costs too much."""
        new = self.after.resolve(after, rules)
        if is_costly(new):
            return None
        result = self.after.validate(new)
        # Only the whole has all the names from which to suggest the one that was meant.
        if any(problem.code is DiagnosticCode.UNDECLARED_REFERENCE for problem in result.diagnostics):
            return None
        if result.diagnostics:
            old = self.before.resolve(before, rules)
            return None if is_costly(old) else _diff(self.before.validate(old), result, True, is_whole=False)
        # Nothing is added, so only the old values are needed. Many pairs tend to share those.
        key = _key(changed, before, after)
        if key not in self._clean_diffs:
            old = self.before.resolve(before, changed)
            changes = _value_changes(old.baseline.variables, new.baseline.variables, changed.variables)
            self._clean_diffs[key] = None if is_costly(old) else ResolutionDiff(changes, (), (), (), False)
        return self._clean_diffs[key]

    def _whole(self, before: PairInputs | None, after: PairInputs) -> ResolutionDiff:
        old = self.before.validate(self.before.resolve(before)) if before else None
        same_version = before is not None and before.fingerprint.version == after.fingerprint.version
        return _diff(old, self.after.validate(self.after.resolve(after)), same_version, is_whole=True)


def is_costly(part: ResolvedModule) -> bool:
    most = part.options.limits.evaluation_steps * _COSTLY_SHARE
    return part.baseline.over_budget or part.baseline.effort > most


def _key(part: Part, before: PairInputs, after: PairInputs) -> Hashable:
    return part, before.key_for(part.variables), after.key_for(part.variables)


def _diff(
    old: ValidationResult | None, new: ValidationResult, same_version: bool, is_whole: bool
) -> ResolutionDiff:
    had = old.diagnostics if old else ()
    before, after = old.resolution.variables if old else {}, new.resolution.variables
    assigned = new.resolution.assigned | (old.resolution.assigned if old else frozenset())
    return ResolutionDiff(
        _value_changes(before, after, assigned if same_version or old is None else {*before, *after}),
        added_diagnostics(had, new.diagnostics, same_version),
        had,
        new.diagnostics,
        is_whole,
        new.resolution.over_budget and not (old and old.resolution.over_budget),
    )


def added_diagnostics(
    old: tuple[Diagnostic, ...], new: tuple[Diagnostic, ...], same_version: bool
) -> tuple[Diagnostic, ...]:
    def identity(diagnostic: Diagnostic) -> tuple[object, ...]:
        if diagnostic.rule:
            return (
                diagnostic.severity,
                diagnostic.code,
                diagnostic.rule,
                diagnostic.range and diagnostic.range.file,
            )
        # Within a version, the place tells one rule of a variable from another. Between versions, lines move.
        rule = diagnostic.range if same_version else diagnostic.detail
        subject = diagnostic.address or diagnostic.variable
        return diagnostic.severity, diagnostic.code, subject, diagnostic.path, rule

    known = set(map(identity, old))
    return tuple(diagnostic for diagnostic in new if identity(diagnostic) not in known)


def _value_changes(
    before: Mapping[str, ResolvedVariable], after: Mapping[str, ResolvedVariable], names: Iterable[str]
) -> tuple[ValueChange, ...]:
    return tuple(
        ValueChange(name, before.get(name), after.get(name))
        for name in sorted(names)
        if not same_value(before.get(name), after.get(name))
    )
