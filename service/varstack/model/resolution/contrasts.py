"""A module's verdicts on two bases, worked out only as far as the names that differ reach."""

from collections.abc import Hashable
from dataclasses import dataclass

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.parts import Part, part_reached_by
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.basis import Basis, ChangedNames
from varstack.model.resolution.batch import BatchResolver, Use
from varstack.model.resolution.resolved_module import ResolvedModule, Verdict
from varstack.model.resolution.sameness import same_answer

# A part that takes more than this share of a budget may put the whole past it.
_COSTLY_SHARE = 0.02
_NO_PART = Part(frozenset(), frozenset())


@dataclass(frozen=True, slots=True)
class ValueChange:
    """A side is None where the module didn't, or doesn't, declare the variable."""

    variable: str
    before: ResolvedVariable | None
    after: ResolvedVariable | None


@dataclass(frozen=True, slots=True, eq=False)
class Contrast:
    """`added` are the diagnostics that weren't there before.

    `old` and `new` are each side's diagnostics: all if `is_whole`, and else those of the part that differs.
    """

    changes: tuple[ValueChange, ...]
    added: tuple[Diagnostic, ...]
    old: tuple[Diagnostic, ...]
    new: tuple[Diagnostic, ...]
    is_whole: bool
    runs_over_budget: bool = False


class Contrasts:
    """Where several uses give a part the same input, it is evaluated once."""

    def __init__(self, before: BatchResolver, after: BatchResolver) -> None:
        self.before, self.after = before, after
        self.names = ChangedNames()
        before.share_work_with(after)
        self._parts: dict[tuple[ModuleVersion, frozenset[str]], Part | None] = {}
        self._known: dict[Hashable, Contrast | None] = {}

    @property
    def effort(self) -> int:
        return self.before.effort + self.after.effort

    def between(self, before: Use | None, after: Use) -> Contrast | None:
        """None if nothing that the module reads differs."""
        if before is None:
            return self._whole(None, after)
        if before.basis == after.basis:
            return None
        part = self.part_between(before.basis, after.basis)
        if part is _NO_PART:
            return None
        if part is None:
            return self._whole(before, after)
        key = (input_of(before, part), input_of(after, part))
        if key not in self._known:
            self._known[key] = self._of_part(before, after, part)
        return self._known[key] or self._whole(before, after)

    def part_between(self, one: Basis, other: Basis) -> Part | None:
        """All that can fare differently on the two, or None if that may be anything."""
        names = self.names.between(one, other)
        if names is None:
            return None
        version = other.version
        if (version, names) not in self._parts:
            self._parts[version, names] = self._part(version, names)
        part = self._parts[version, names]
        if DiagnosticCode.NEVER_DECLARED in other.policy.errors:
            return part if names <= self.after.module(version).variables.keys() else None
        return part

    def _part(self, version: ModuleVersion, names: frozenset[str]) -> Part | None:
        declarers = self.after.state.modules_declaring(names)
        own = {name for name in names if version.module in declarers[name]}
        if not own:
            return _NO_PART
        module = self.after.module(version)
        # The warning of a name that only an earlier version declares looks at every variable.
        return part_reached_by(module, own) if own <= module.variables.keys() else None

    def _of_part(self, before: Use, after: Use, part: Part) -> Contrast | None:
        old, new = self.before.resolved(before, part), self.after.resolved(after, part)
        if is_costly(old) or is_costly(new):
            return None
        return _contrast(self.before.judged(old), self.after.judged(new), same_version=True, is_whole=False)

    def _whole(self, before: Use | None, after: Use) -> Contrast:
        old = self.before.judged(self.before.resolved(before)) if before else None
        same_version = before is not None and before.basis.version == after.basis.version
        return _contrast(old, self.after.judged(self.after.resolved(after)), same_version, is_whole=True)


def input_of(use: Use, part: Part) -> Hashable:
    """Uses that have the same fare alike in the part."""
    _, policy, values = use.basis
    sets = tuple([found for found in use.sets if not found.entries.keys().isdisjoint(part.variables)])
    return part, policy, values.workspace, values.supplied, sets


def is_costly(part: ResolvedModule) -> bool:
    return (
        part.baseline.over_budget
        or part.baseline.effort > part.options.limits.evaluation_steps * _COSTLY_SHARE
    )


def _contrast(old: Verdict | None, new: Verdict, same_version: bool, is_whole: bool) -> Contrast:
    had = old.diagnostics if old else ()
    return Contrast(
        value_changes(old, new, same_version),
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
        # Within a version, the place tells one rule of a variable from another. Between versions, lines move.
        rule = diagnostic.range if same_version else diagnostic.detail
        subject = diagnostic.address or diagnostic.variable
        return diagnostic.severity, diagnostic.code, subject, diagnostic.path, rule

    known = set(map(identity, old))
    return tuple(diagnostic for diagnostic in new if identity(diagnostic) not in known)


def value_changes(old: Verdict | None, new: Verdict, same_version: bool) -> tuple[ValueChange, ...]:
    before, after = old.resolution.variables if old else {}, new.resolution.variables
    assigned = new.resolution.assigned | (old.resolution.assigned if old else frozenset())
    names = assigned if same_version or old is None else before.keys() | after.keys()
    return tuple(
        ValueChange(name, before.get(name), after.get(name))
        for name in sorted(names)
        if not same_answer(before.get(name), after.get(name))
    )
