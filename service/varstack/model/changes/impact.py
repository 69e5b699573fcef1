"""What a draft changes in the final values, and what it breaks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from typing import NamedTuple

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.changes.draft import Draft
from varstack.model.changes.validity import ValidBases, Validity
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.basis import Basis
from varstack.model.resolution.batch import BatchResolver, Use
from varstack.model.resolution.contrasts import Contrast, Contrasts, ValueChange, added_diagnostics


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
    """`gap` says why some modules went unchecked. It is an error if one of them might refuse the write.

    `valid` has the new basis of each module that was judged whole and found valid, with its environment.
    """

    effects: list[Effect]
    gap: Diagnostic | None = None
    valid: Sequence[tuple[str, Basis]] = ()


class _Pair(NamedTuple):
    """`before` and `old` are None if the environment is new, or didn't use the module."""

    before: Environment | None
    after: Environment
    old: Use | None
    new: Use


class ImpactCheck:
    """`judged_together` is as in `ChangeSet`. `valid_bases` is only for a draft over stored state."""

    def __init__(
        self,
        draft: Draft,
        options: Options,
        judged_together: bool = False,
        valid_bases: ValidBases | None = None,
    ) -> None:
        self._draft = draft
        self._judged_together = judged_together
        self._written = {*draft.changed_environments, *(owner for owner, _ in draft.changed_sets)}
        self._limits = options.limits
        self._before, self._after = BatchResolver(draft.before(), options), BatchResolver(draft, options)
        self._contrasts = Contrasts(self._before, self._after)
        stored = BatchResolver(self._before.state, options)
        stored.share_work_with(self._after)
        self._validity = Validity(stored, self._contrasts, valid_bases)
        self._declarers = self._modules_declaring_changes()
        self._is_unsure = False
        self._skipped_expiries = False

    def concerned(self, environments: Iterable[str]) -> list[Environment]:
        """Those of them on which it may have an effect, by name. It reads none of their sets."""
        found = sorted(self._draft.environments(list(environments)).items())
        return [environment for _, environment in found if self._concerned_modules(environment)]

    def impact(self, environments: Iterable[Environment]) -> Impact:
        """On each module that these environments use, where there is any.

        It ends once the draft puts one over its budget, since the others may each take as long to fail.
        """
        effects: list[Effect] = []
        valid: list[tuple[str, Basis]] = []
        pairs, reason = self._pairs(environments), None
        for pair in pairs:
            if reason:
                return Impact(effects, self._gap(reason, chain([pair], pairs)))
            if contrast := self._contrasts.between(pair.old, pair.new):
                later = self._errors_after_expiries(pair, contrast)
                if contrast.changes or contrast.added or later:
                    effects.append(self._effect(pair, contrast, later))
                if contrast.is_whole and self._stays_valid(pair, contrast):
                    valid.append((pair.after.name, pair.new.basis))
                reason = self._reason_to_end(contrast)
                if reason and self._skipped_expiries:
                    return Impact(effects, self._gap(reason, chain([pair], pairs)))
        return Impact(effects, self._unsure() if self._is_unsure else None, valid)

    def _modules_declaring_changes(self) -> frozenset[str] | None:
        """Those of which some version declares a name that it changes. None if it changes more than sets."""
        draft, names = self._draft, set[str]()
        if draft.changed_environments or draft.uploads or draft.changed_stores:
            return None
        for place, after in draft.changed_sets.items():
            before = self._before.state.variable_set(*place)
            if before and after and before.settings == after.settings:
                names |= self._contrasts.names.in_set(before.outline, after.outline)
            else:
                names.update(before.entries if before else (), after.entries if after else ())
        return frozenset[str]().union(*draft.modules_declaring(names).values())

    def _concerned_modules(self, environment: Environment) -> Iterable[str]:
        settings = environment.settings
        if self._declarers is None or DiagnosticCode.NEVER_DECLARED in settings.policy.errors:
            return settings.uses
        return settings.uses.keys() & self._declarers

    def _pairs(self, environments: Iterable[Environment]) -> Iterator[_Pair]:
        for after in environments:
            before = self._before.state.environment(after.name)
            for module in sorted(self._concerned_modules(after)):
                new = self._after.use(after, module)
                if not (before and module in before.settings.uses):
                    yield _Pair(None, after, None, new)
                elif (old := self._before.use(before, module)).basis != new.basis:
                    yield _Pair(before, after, old, new)

    def _stays_valid(self, pair: _Pair, contrast: Contrast) -> bool:
        reads_clock = self._after.module(pair.new.basis.version).rules_read_clock
        return not (reads_clock or any(each.is_error for each in contrast.new))

    def _reason_to_end(self, contrast: Contrast) -> str | None:
        if contrast.runs_over_budget:
            return (
                "The check ended at a module that the write puts past "
                "VARSTACK_MAX_EVALUATION_STEPS or VARSTACK_MAX_EVALUATION_BYTES."
            )
        if self._contrasts.effort > self._limits.check_steps:
            return f"The check takes too many steps. {self._limits.stated('check_steps')}"
        return None

    def _gap(self, reason: str, unchecked: Iterable[_Pair]) -> Diagnostic:
        summary = "the write was not checked for every module that it reaches"
        severity = Severity.ERROR if any(map(self._may_block, unchecked)) else Severity.WARNING
        return Diagnostic(severity, DiagnosticCode.CHECK_INCOMPLETE, summary, reason)

    def _unsure(self) -> Diagnostic:
        summary = "the write was checked, but not every module was searched for older errors"
        detail = f"They are shown as valid. The status has them all. {self._limits.stated('check_steps')}"
        return Diagnostic(Severity.WARNING, DiagnosticCode.CHECK_INCOMPLETE, summary, detail)

    def _may_block(self, pair: _Pair) -> bool:
        """Only a module that was used already can refuse a write: if it is advisory, only its own.

        An upload alone never does, though it changes a set when it makes a name sensitive.
        """
        if pair.old is None or (pair.after.settings.advisory and pair.after.name not in self._written):
            return False
        if self._judged_together or self._draft.uploads:
            return self._judged_together
        return pair.old.basis.values != pair.new.basis.values

    def _errors_after_expiries(self, pair: _Pair, now: Contrast) -> tuple[Diagnostic, ...]:
        """The errors that the draft brings only once some temporary value has ended."""
        old, new = pair.old, pair.new
        sets = [*(old.sets if old else ()), *new.sets]
        if not any(variable_set.ends for variable_set in sets):
            return ()
        part = self._contrasts.part_between(old.basis, new.basis) if old else None
        names = part.variables if part else self._after.module(new.basis.version).variables.keys()
        ends = {
            variable_set.ends[name] for variable_set in sets for name in names if name in variable_set.ends
        }
        errors: tuple[Diagnostic, ...] = ()
        for end in sorted(ends):
            is_gone = pair.after.settings.expires_at and pair.after.settings.expires_at <= end
            if is_gone or self._contrasts.effort > self._limits.check_steps:
                self._skipped_expiries |= not is_gone
                break
            then = self._contrasts.between(old and self._use_after(old, end), self._use_after(new, end))
            errors += tuple(
                replace(
                    error, summary=f"{error.summary}, once a temporary value ends at {end:%Y-%m-%dT%H:%M:%SZ}"
                )
                for error in added_diagnostics((*now.added, *errors), then.added if then else (), True)
                if error.is_error
            )
        return errors

    def _use_after(self, use: Use, time: datetime) -> Use:
        """The use as it will be at that time. A set that loses an entry keeps only declared names."""
        sets, declared = [], self._after.module(use.basis.version).variables.keys()
        for variable_set in use.sets:
            entries, ends = variable_set.entries, variable_set.ends
            if ended := {name for name in declared & ends.keys() if ends[name] <= time}:
                left = sorted((declared & entries.keys()) - ended)
                sets.append(replace(variable_set, entries={name: entries[name] for name in left}))
            else:
                sets.append(variable_set)
        return use._replace(sets=sets)

    def _effect(self, pair: _Pair, contrast: Contrast, later: tuple[Diagnostic, ...]) -> Effect:
        errors = tuple([diagnostic for diagnostic in contrast.added if diagnostic.is_error])
        blocking = self._blocking(pair, contrast, errors) if errors and self._may_block(pair) else ()
        if later and pair.old and self._may_block(pair):
            blocking += later if self._judged_together or pair.old.basis[:2] == pair.new.basis[:2] else ()
        version, valid = pair.new.basis.version, self._is_valid(pair, contrast)
        return Effect(pair.after.name, version, valid, contrast.changes, (*contrast.added, *later), blocking)

    def _is_valid(self, pair: _Pair, contrast: Contrast) -> bool:
        """Looking for older errors decides nothing, so it has as many steps again, and refuses nothing."""
        if any(each.is_error for each in contrast.new):
            return False
        if contrast.is_whole or pair.old is None:
            return True
        self._is_unsure |= self._validity.stored.effort > self._limits.check_steps
        return self._is_unsure or not self._validity.has_errors_beyond(contrast, pair.after.name, pair.old)

    def _blocking(
        self, pair: _Pair, contrast: Contrast, errors: tuple[Diagnostic, ...]
    ) -> tuple[Diagnostic, ...]:
        """Those of the new errors that the values bring, under the version and policy that held before."""
        before, after, old, new = pair
        assert before and old, "only a module that was used already may block"
        if self._judged_together or old.basis[:2] == new.basis[:2]:
            return errors
        rules = msgspec.structs.replace(
            after.settings, uses=before.settings.uses, policy=before.settings.policy
        )
        if rules == after.settings:
            return errors
        judged = self._after.verdict(replace(after, settings=rules), new.basis.version.module)
        return tuple(
            each for each in added_diagnostics(contrast.old, judged.diagnostics, True) if each.is_error
        )
