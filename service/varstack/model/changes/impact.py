"""What a draft changes in the final values, and what it breaks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.changes.draft import Draft
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.batch import BatchResolver
from varstack.model.resolution.resolved_module import Verdict
from varstack.model.resolution.sameness import same_answer


@dataclass(frozen=True, slots=True)
class ValueChange:
    """A side is None where the module didn't, or doesn't, declare the variable."""

    variable: str
    before: ResolvedVariable | None
    after: ResolvedVariable | None


@dataclass(frozen=True, slots=True)
class Effect:
    """On one module in one environment. `diagnostics` weren't there before; `blocking` refuse the write."""

    environment: str
    version: ModuleVersion
    valid: bool
    changes: tuple[ValueChange, ...]
    diagnostics: tuple[Diagnostic, ...]
    blocking: tuple[Diagnostic, ...]


@dataclass(frozen=True, slots=True)
class Impact:
    """`gap` says why some modules went unchecked. It is an error if one of them might refuse the write."""

    effects: list[Effect]
    gap: Diagnostic | None = None


class _Use(NamedTuple):
    """`before` is None if the environment is new, or didn't use the module."""

    before: Environment | None
    after: Environment
    module: str


class ImpactCheck:
    """`judged_together` is as in `ChangeSet`."""

    def __init__(self, draft: Draft, options: Options, judged_together: bool = False) -> None:
        self._draft = draft
        self._judged_together = judged_together
        self._written = {*draft.changed_environments, *(owner for owner, _ in draft.changed_sets)}
        self._limits = options.limits
        self._before = BatchResolver(draft.before(), options)
        self._after = BatchResolver(draft, options)

    def impact(self, environments: Iterable[str]) -> Impact:
        """On each module that these environments use, where there is any.

        It ends once the draft puts one over its budget, since the others may each take as long to fail.
        """
        effects: list[Effect] = []
        uses, reason = self._uses(environments), None
        for use in uses:
            if reason:
                return Impact(effects, self._gap(reason, chain([use], uses)))
            old = self._before.verdict(use.before, use.module) if use.before else None
            new = self._after.verdict(use.after, use.module)
            effect = self._effect(use, old, new)
            if effect.changes or effect.diagnostics:
                effects.append(effect)
            reason = self._reason_to_end(old, new)
        return Impact(effects)

    def _uses(self, environments: Iterable[str]) -> Iterator[_Use]:
        for name, after in sorted(self._draft.environments(list(environments)).items()):
            before = self._before.state.environment(name)
            for module in self._touched(before, after):
                yield _Use(before if before and module in before.settings.uses else None, after, module)

    def _reason_to_end(self, old: Verdict | None, new: Verdict) -> str | None:
        if new.resolution.over_budget and not (old and old.resolution.over_budget):
            return (
                "The check ended at a module that the write puts past "
                "VARSTACK_MAX_EVALUATION_STEPS or VARSTACK_MAX_EVALUATION_BYTES."
            )
        if self._before.effort + self._after.effort > self._limits.check_steps:
            return f"The check takes too many steps. {self._limits.stated('check_steps')}"
        return None

    def _gap(self, reason: str, unchecked: Iterable[_Use]) -> Diagnostic:
        summary = "the write was not checked for every module that it reaches"
        severity = Severity.ERROR if any(map(self._may_block, unchecked)) else Severity.WARNING
        return Diagnostic(severity, DiagnosticCode.CHECK_INCOMPLETE, summary, reason)

    def _may_block(self, use: _Use) -> bool:
        """Only a module that was used already can refuse a write: if it is advisory, only its own.

        An upload alone never does, though it changes a set when it makes a name sensitive.
        """
        if use.before is None or (use.after.settings.advisory and use.after.name not in self._written):
            return False
        if self._judged_together or self._draft.uploads:
            return self._judged_together
        return (
            self._before.basis(use.before, use.module).values
            != self._after.basis(use.after, use.module).values
        )

    def _touched(self, before: Environment | None, after: Environment) -> list[str]:
        return [
            module
            for module in sorted(after.settings.uses)
            if before is None
            or module not in before.settings.uses
            or self._before.basis(before, module) != self._after.basis(after, module)
        ]

    def _effect(self, use: _Use, old: Verdict | None, new: Verdict) -> Effect:
        before, after, module = use
        version = self._after.version(after, module)
        same_version = before is not None and self._before.version(before, module) == version
        added = _added(old, new, same_version)
        errors = tuple(diagnostic for diagnostic in added if diagnostic.is_error)
        blocking = self._blocking(use, old, errors) if errors and self._may_block(use) else ()
        return Effect(after.name, version, new.valid, value_changes(old, new, same_version), added, blocking)

    def _blocking(
        self, use: _Use, old: Verdict | None, errors: tuple[Diagnostic, ...]
    ) -> tuple[Diagnostic, ...]:
        """Those of the new errors that the values bring, under the version and policy that held before."""
        before, after, module = use
        assert before, "only a module that was used already may block"
        rules = msgspec.structs.replace(
            after.settings, uses=before.settings.uses, policy=before.settings.policy
        )
        if self._judged_together or rules == after.settings:
            return errors
        judged = self._after.verdict(replace(after, settings=rules), module)
        return tuple(diagnostic for diagnostic in _added(old, judged, True) if diagnostic.is_error)


def _added(old: Verdict | None, new: Verdict, same_version: bool) -> tuple[Diagnostic, ...]:
    def identity(diagnostic: Diagnostic) -> tuple[object, ...]:
        # Within a version, the place tells one rule of a variable from another. Between versions, lines move.
        rule = diagnostic.range if same_version else diagnostic.detail
        subject = diagnostic.address or diagnostic.variable
        return diagnostic.severity, diagnostic.code, subject, diagnostic.path, rule

    known = set(map(identity, old.diagnostics)) if old else set()
    return tuple(diagnostic for diagnostic in new.diagnostics if identity(diagnostic) not in known)


def value_changes(old: Verdict | None, new: Verdict, same_version: bool) -> tuple[ValueChange, ...]:
    before, after = old.resolution.variables if old else {}, new.resolution.variables
    assigned = new.resolution.assigned | (old.resolution.assigned if old else frozenset())
    names = assigned if same_version or old is None else before.keys() | after.keys()
    return tuple(
        ValueChange(name, before.get(name), after.get(name))
        for name in sorted(names)
        if not same_answer(before.get(name), after.get(name))
    )
