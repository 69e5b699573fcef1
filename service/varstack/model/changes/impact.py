"""What a draft changes in the final values, and what it breaks."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain
from typing import NamedTuple, Protocol

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.changes.draft import Draft
from varstack.model.dependencies import DraftReach, Fingerprint, PairInputs
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.diffs import Differ, ResolutionDiff, ValueChange, added_diagnostics, is_costly
from varstack.model.resolution.resolver import Resolver


@dataclass(frozen=True, slots=True)
class Effect:
    """What a draft changes for one pair. `diagnostics` weren't there before; `blocking` refuse the write."""

    environment: str
    version: ModuleVersion
    valid: bool
    changes: tuple[ValueChange, ...]
    diagnostics: tuple[Diagnostic, ...]
    blocking: tuple[Diagnostic, ...]


@dataclass(frozen=True, slots=True)
class Impact:
    """All of a draft's effects.

    `gap` says why some modules went unchecked. It is an error if one of them might refuse the write.
    `valid` has the environment and the new fingerprint of each pair that is known to be valid afterwards.
    """

    effects: list[Effect]
    gap: Diagnostic | None = None
    valid: Sequence[tuple[str, Fingerprint]] = ()


class _Pair(NamedTuple):
    """A pair on both sides of a write. `before` and `old` are None if the pair is new."""

    before: Environment | None
    after: Environment
    old: PairInputs | None
    new: PairInputs


class KnownResults(Protocol):
    """The last result of validating each stored pair."""

    def last_valid(self, environment: str, module: str) -> Fingerprint | None: ...

    def put_valid(self, environment: str, fingerprint: Fingerprint) -> None: ...


class ImpactCheck:
    """Works out a draft's impact.

    `judged_together` is as in `ChangeSet`. `known` may be given only for a draft over stored state.
    """

    def __init__(
        self, draft: Draft, options: Options, judged_together: bool = False, known: KnownResults | None = None
    ) -> None:
        self._draft, self._judged_together, self._known = draft, judged_together, known
        self._written = {*draft.changed_environments, *(owner for owner, _ in draft.changed_sets)}
        self._limits = options.limits
        self._reach = DraftReach(draft)
        self._before, self._after = Resolver(draft.before(), options), Resolver(draft, options)
        self._differ = Differ(self._before, self._after)
        # The search for errors that were there before decides nothing, so it has an effort of its own.
        self._search = Resolver(self._before.state, options)
        self._search.share_work_with(self._after)
        self._valid_parts: dict[Hashable, bool] = {}
        self._is_unsure = False
        self._skipped_expiries = False

    def concerned(self, environments: Iterable[str]) -> list[Environment]:
        """Those of the environments on which it may have an effect, by name. It reads none of their sets."""
        by_name = sorted(self._draft.environments(list(environments)).items())
        return [environment for _, environment in by_name if self._reach.modules(environment)]

    def impact(self, environments: Iterable[Environment]) -> Impact:
        """The impact on the modules that these environments use.

        It ends once the draft puts one over its budget, since the others may each take as long to fail.
        """
        effects: list[Effect] = []
        valid: list[tuple[str, Fingerprint]] = []
        pairs, reason = self._pairs(environments), None
        for pair in pairs:
            if reason:
                return Impact(effects, self._gap(reason, chain([pair], pairs)))
            was_valid = self._was_valid(pair)
            if diff := self._differ.between(pair.old, pair.new, was_valid):
                later = self._errors_after_expiries(pair, diff)
                has_effect = diff.changes or diff.added or later
                is_valid = bool(has_effect or diff.is_whole) and self._is_valid(pair, diff, was_valid)
                if has_effect:
                    effects.append(self._effect(pair, diff, later, is_valid))
                if is_valid and self._is_cacheable(pair.new) and (diff.is_whole or not self._is_unsure):
                    valid.append((pair.after.name, pair.new.fingerprint))
                reason = self._reason_to_end(diff)
                if reason and self._skipped_expiries:
                    return Impact(effects, self._gap(reason, chain([pair], pairs)))
        return Impact(effects, self._unsure() if self._is_unsure else None, valid)

    def _pairs(self, environments: Iterable[Environment]) -> Iterator[_Pair]:
        for after in environments:
            before = self._before.state.environment(after.name)
            for module in self._reach.modules(after):
                new = self._after.inputs(after, module)
                if not (before and module in before.settings.uses):
                    yield _Pair(None, after, None, new)
                elif (old := self._before.inputs(before, module)).fingerprint != new.fingerprint:
                    yield _Pair(before, after, old, new)

    def _is_cacheable(self, inputs: PairInputs) -> bool:
        return not self._after.module(inputs.fingerprint.version).rules_read_clock

    def _reason_to_end(self, diff: ResolutionDiff) -> str | None:
        if diff.runs_over_budget:
            return (
                "The check ended at a module that the write puts past "
                "VARSTACK_MAX_EVALUATION_STEPS or VARSTACK_MAX_EVALUATION_BYTES."
            )
        if self._differ.effort > self._limits.check_steps:
            return f"The check takes too many steps. {self._limits.stated('check_steps')}"
        return None

    def _gap(self, reason: str, unchecked: Iterable[_Pair]) -> Diagnostic:
        summary = "the write was not checked for every module that it reaches"
        severity = Severity.ERROR if any(map(self._may_block, unchecked)) else Severity.WARNING
        return Diagnostic(severity, DiagnosticCode.CHECK_INCOMPLETE, summary, reason)

    def _unsure(self) -> Diagnostic:
        summary = "the write was checked, but not every module was searched for older errors"
        detail = f"Those are shown as valid. /status lists every error. {self._limits.stated('check_steps')}"
        return Diagnostic(Severity.WARNING, DiagnosticCode.CHECK_INCOMPLETE, summary, detail)

    def _may_block(self, pair: _Pair) -> bool:
        """Whether the pair can refuse the write. A new one can't, and an advisory one only its own.

        An upload alone never does, though it changes a set when it makes a name sensitive.
        """
        if pair.old is None or (pair.after.settings.advisory and pair.after.name not in self._written):
            return False
        if self._judged_together or self._draft.uploads:
            return self._judged_together
        return pair.old.fingerprint.values != pair.new.fingerprint.values

    def _errors_after_expiries(self, pair: _Pair, now: ResolutionDiff) -> tuple[Diagnostic, ...]:
        """The errors that the draft brings only once some temporary value has ended."""
        old, new = pair.old, pair.new
        sets = [*(old.sets if old else ()), *new.sets]
        if not any(variable_set.ends for variable_set in sets):
            return ()
        part = self._differ.part_between(old.fingerprint, new.fingerprint) if old else None
        names = part.variables if part else self._after.module(new.fingerprint.version).variables.keys()
        needed = {*new.with_reads(names), *(old.with_reads(names) if old else ())}
        ends = {
            variable_set.ends[name] for variable_set in sets for name in needed if name in variable_set.ends
        }
        errors: tuple[Diagnostic, ...] = ()
        for end in sorted(ends):
            is_gone = pair.after.settings.expires_at and pair.after.settings.expires_at <= end
            if is_gone or self._differ.effort > self._limits.check_steps:
                self._skipped_expiries |= not is_gone
                break
            then = self._differ.between(old and self._inputs_after(old, end), self._inputs_after(new, end))
            errors += tuple(
                replace(
                    error, summary=f"{error.summary}, once a temporary value ends at {end:%Y-%m-%dT%H:%M:%SZ}"
                )
                for error in added_diagnostics((*now.added, *errors), then.added if then else (), True)
                if error.is_error
            )
        return errors

    def _inputs_after(self, inputs: PairInputs, time: datetime) -> PairInputs:
        return inputs.after(time, self._after.module(inputs.fingerprint.version).variables)

    def _effect(
        self, pair: _Pair, diff: ResolutionDiff, later: tuple[Diagnostic, ...], valid: bool
    ) -> Effect:
        errors = tuple([diagnostic for diagnostic in diff.added if diagnostic.is_error])
        blocking = self._blocking(pair, diff, errors) if errors and self._may_block(pair) else ()
        if later and pair.old and self._may_block(pair):
            same_rules = pair.old.fingerprint.has_same_rules(pair.new.fingerprint)
            blocking += later if self._judged_together or same_rules else ()
        version = pair.new.fingerprint.version
        return Effect(pair.after.name, version, valid, diff.changes, diff.added + later, blocking)

    def _was_valid(self, pair: _Pair) -> bool:
        """Whether the cache shows, with nothing evaluated, that the pair is valid before the write."""
        module = pair.new.fingerprint.version.module
        if not (pair.old and self._known and (earlier := self._known.last_valid(pair.after.name, module))):
            return False
        part = self._differ.part_between(earlier, pair.old.fingerprint)
        return part is not None and not part.variables

    def _is_valid(self, pair: _Pair, diff: ResolutionDiff, was_valid: bool) -> bool:
        """Whether the pair has no error afterwards, in the part that differs or outside it."""
        if any(diagnostic.is_error for diagnostic in diff.new):
            return False
        if diff.is_whole or was_valid or pair.old is None:
            return True
        self._is_unsure |= self._search.effort > self._limits.check_steps
        if self._is_unsure or not (errors := self._earlier_errors(pair.after.name, pair.old)):
            return True
        part = self._differ.part_between(pair.old.fingerprint, pair.new.fingerprint)
        mended = self._search.validate(self._search.resolve(pair.old, part)).diagnostics
        return not added_diagnostics(mended, errors, same_version=True)

    def _earlier_errors(self, environment: str, inputs: PairInputs) -> tuple[Diagnostic, ...]:
        """The errors of a stored pair. If it was valid once, only what has changed since is evaluated."""
        fingerprint, known = inputs.fingerprint, self._known
        earlier = known.last_valid(environment, fingerprint.version.module) if known else None
        errors: tuple[Diagnostic, ...] = ()
        if not (earlier and self._is_still_valid(earlier, inputs)):
            # Only a policy makes an error of a name that the module doesn't declare.
            resolved = self._search.resolve(inputs, declared_only=not fingerprint.policy.errors)
            errors = tuple(error for error in self._search.validate(resolved).diagnostics if error.is_error)
        if known and not errors and self._is_cacheable(inputs):
            known.put_valid(environment, fingerprint)
        return errors

    def _is_still_valid(self, earlier: Fingerprint, inputs: PairInputs) -> bool:
        if (part := self._differ.part_between(earlier, inputs.fingerprint)) is None:
            return False
        if (key := (part, inputs.key_for(part.variables))) not in self._valid_parts:
            resolved = self._search.resolve(inputs, part)
            self._valid_parts[key] = self._search.validate(resolved).valid and not is_costly(resolved)
        return self._valid_parts[key]

    def _blocking(
        self, pair: _Pair, diff: ResolutionDiff, errors: tuple[Diagnostic, ...]
    ) -> tuple[Diagnostic, ...]:
        """Those of the new errors that the values bring, under the version and policy that held before."""
        before, after, old, new = pair
        assert before and old, "only a module that was used already may block"
        if self._judged_together or old.fingerprint.has_same_rules(new.fingerprint):
            return errors
        rules = msgspec.structs.replace(
            after.settings, uses=before.settings.uses, policy=before.settings.policy
        )
        if rules == after.settings:
            return errors
        resolved = self._after.resolve_pair(replace(after, settings=rules), new.fingerprint.version.module)
        added = added_diagnostics(diff.old, self._after.validate(resolved).diagnostics, same_version=True)
        return tuple(diagnostic for diagnostic in added if diagnostic.is_error)
