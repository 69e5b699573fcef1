"""A write's check: resolving its draft wherever it has an effect, and refusing new errors."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import msgspec

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.draft import Draft
from varstack.model.changes.impact import Effect, Impact, ImpactCheck
from varstack.model.changes.masking import MaskedDraft
from varstack.model.dependencies import Fingerprint, changed_keys, dependent_environments
from varstack.model.names import LATEST
from varstack.model.refusals import Code, Reason, RefusalError, refusal_of
from varstack.model.rules.clashes import Violations
from varstack.model.rules.usage import LostRule
from varstack.operations.changes.consumers import consumer_warnings
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.rule_check import (
    loss_warnings,
    lost_rules,
    new_violations,
    unused_rule_warnings,
)
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.writes import MOST_NAMED, EffectView, effect_views
from varstack.store.state.results import ResultCache

_MOST_VIOLATIONS = 200


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The result of checking a write, limited to the environments that the caller may see.

    `errors` and `blocked_elsewhere` refuse a write that isn't forced.
    So does a `gap` that is an error. `effects`, `violations` and `losses` are whole, and not for the caller.
    """

    effects: list[Effect] = field(default_factory=list)
    impact: list[EffectView] = field(default_factory=list)
    errors: list[DiagnosticView] = field(default_factory=list)
    broken_elsewhere: int = 0
    blocked_elsewhere: bool = False
    impact_if_unpinned: list[EffectView] | None = None
    gap: Diagnostic | None = None
    valid: Sequence[tuple[str, Fingerprint]] = ()
    violations: Violations = field(default_factory=Violations)
    losses: Sequence[LostRule] = ()
    warnings: list[DiagnosticView] = field(default_factory=list)

    @property
    def diagnostics(self) -> list[DiagnosticView]:
        return [*self.errors, *self.warnings, *diagnostic_views([self.gap] if self.gap else [])]

    def refuse_unless_passed(self, reason: Reason) -> None:
        if self.errors or self.blocked_elsewhere:
            raise self._would_break(reason)
        if self.gap and self.gap.is_error:
            advice = f"{self.gap.detail} To save the write anyway, force it."
            raise refusal_of(Code.LIMIT_EXCEEDED, [replace(self.gap, detail=advice)])

    def _would_break(self, reason: Reason) -> RefusalError:
        if self.errors:
            first, *others = self.errors
            place = " in ".join(name for name in (first.module, first.environment) if name)
            more = f" (and {len(others)} more in diagnostics)" if others else ""
            cause = f"{place}: {first.summary}{more}. {first.detail}".strip()
        else:
            cause = "a module in an environment outside this token's grants."
        members = {
            "diagnostics": self.diagnostics,
            "impact": self.impact,
            "broken_elsewhere": self.broken_elsewhere,
        }
        return RefusalError(
            Code.WOULD_BREAK,
            f"The write would break {cause}",
            members=members,
            reason=reason,
        )


def check_write(write: PendingWrite) -> CheckResult:
    """Check a write. Raises RefusalError if it doesn't pass, and isn't forced.

    What leaves no trace in the audit, a dry run or a refusal of new rules, tells nothing of a stored secret
    that the caller may not see.
    """
    if not write.events:
        return CheckResult()
    masked = write.draft if write.actor.may(Permission.ADMINISTER) else MaskedDraft(write.draft, write.actor)
    if write.options.dry_run:
        unpinned = _if_unpinned(write, masked) if write.draft.uploads else None
        return _decide(write, _assess(write, masked, reach(write)), unpinned)
    try:
        return _decide(write, _assess(write, write.draft, reach(write)))
    except RefusalError as refusal:
        if masked is write.draft or not (write.draft.uploads or write.draft.changed_rules):
            raise
        _decide(write, _assess(write, masked, reach(write)))
        detail = "The write would break a module, by a rule that reads a secret which this token may not see."
        raise RefusalError(Code.WOULD_BREAK, detail, reason=refusal.reason) from None


def check_again(write: PendingWrite, earlier: CheckResult, stale: set[str]) -> CheckResult:
    """As `check_write`, but outside the `stale` environments the earlier check still holds."""
    if not write.events:
        return CheckResult()
    settled = write.draft.environments(reach(write)).keys() - stale
    fresh = _assess(write, write.draft, stale)
    effects = [*(effect for effect in earlier.effects if effect.environment in settled), *fresh.effects]
    effects.sort(key=lambda effect: (effect.environment, effect.version.module))
    gap = earlier.gap if earlier.gap and earlier.gap.is_error else fresh.gap or earlier.gap
    return _decide(write, Impact(effects, gap))


def remember_valid(write: PendingWrite, check: CheckResult) -> None:
    """Cache which pairs a committed write leaves valid, so the next check need not look for errors."""
    if write.is_proposal or not write.events:
        return
    results, uploads = ResultCache(write.snapshot.cache), write.draft.uploads
    for environment, fingerprint in check.valid:
        upload = uploads.get(fingerprint.version.module)
        # A version gets its time when it is saved.
        is_new = upload and upload.version.version == fingerprint.version.version
        results.put_valid(
            environment, fingerprint._replace(version=upload.version) if upload and is_new else fingerprint
        )


def reach(write: PendingWrite) -> set[str]:
    """The environments whose answers the write may change."""
    return dependent_environments(write.snapshot, changed_keys(write.draft))


def _assess(write: PendingWrite, draft: Draft, environments: Collection[str]) -> Impact:
    options = Options(limits=write.context.limits)
    known = ResultCache(write.snapshot.cache) if draft is write.draft else None
    check = ImpactCheck(draft, options, write.changes.judged_together, known)
    concerned = check.concerned(environments)
    write.snapshot.preload(
        write.snapshot.environments([environment.name for environment in concerned]).values()
    )
    return check.impact(concerned)


def _decide(write: PendingWrite, impact: Impact, unpinned: Impact | None = None) -> CheckResult:
    actor, limits, effects = write.context.actor, write.context.limits, _held_to_sync(write, impact.effects)
    may_read, summary = cache(partial(actor.may, Permission.READ)), write.options.summary
    hidden = [effect for effect in effects if not may_read(effect.environment)]
    blocking = [effect for effect in effects if effect.blocking and may_read(effect.environment)]
    errors = [
        error
        for effect in (_first_of_each_kind(blocking) if summary else blocking)
        for error in diagnostic_views(effect.blocking, effect.environment, effect.version.module)
    ]
    check = CheckResult(
        effects=effects,
        impact=effect_views(effects, actor, limits, summary=summary),
        errors=errors
        + [view for error, owner in write.escalated_warnings() for view in diagnostic_views([error], owner)],
        broken_elsewhere=sum(
            any(diagnostic.is_error for diagnostic in effect.diagnostics) for effect in hidden
        ),
        blocked_elsewhere=any(effect.blocking for effect in hidden),
        impact_if_unpinned=effect_views(unpinned.effects, actor, limits, summary=summary)
        if unpinned
        else None,
        gap=impact.gap or (unpinned.gap if unpinned else None),
        valid=impact.valid,
    )
    if write.changes.publication:
        gap = check.gap and replace(check.gap, severity=Severity.WARNING)
        return replace(check, errors=consumer_warnings(effects, actor), gap=gap)
    check = _with_violations(write, check)
    if write.force_is_spent or not write.options.force:
        check.refuse_unless_passed(Reason.NEEDS_BOTH if write.force_is_spent else Reason.NEEDS_FORCE)
    return check


def violation_views(violations: Violations, actor: Actor) -> list[DiagnosticView]:
    """The sides that the actor may see. Of a very great many, only the first, and errors before warnings."""
    visible = violations.visible(cache(partial(actor.may, Permission.READ)))
    first = sorted(visible, key=lambda item: not item.diagnostic.is_error)[:_MOST_VIOLATIONS]
    return [
        view
        for environment, module, diagnostic in first
        for view in diagnostic_views([diagnostic], environment, module)
    ]


def _with_violations(write: PendingWrite, check: CheckResult) -> CheckResult:
    """Add what the rules across pairs find. After a race this is done anew, since any write may clash."""
    if not write.draft.rules().groups:
        return check
    reached = reach(write)
    losses = lost_rules(write, reached)
    warnings = [*loss_warnings(losses, write.actor), *unused_rule_warnings(write)]
    check = replace(check, losses=losses, warnings=diagnostic_views(warnings))
    try:
        violations = new_violations(write, reached)
    except RefusalError as refusal:
        if refusal.code is not Code.LIMIT_EXCEEDED:
            raise
        return replace(check, gap=replace(refusal.diagnostics[0], code=DiagnosticCode.CHECK_INCOMPLETE))
    views = violation_views(violations, write.actor)
    errors = [view for view in views if view.severity is Severity.ERROR]
    return replace(
        check,
        violations=violations,
        errors=check.errors + errors,
        warnings=views[len(errors) :] + check.warnings,
        blocked_elsewhere=check.blocked_elsewhere or (violations.has_error and not errors),
    )


def _held_to_sync(write: PendingWrite, effects: list[Effect]) -> list[Effect]:
    """Make a later sync's errors blocking. Only a first sync may bring errors to the pairs that it adds."""
    sync = write.changes.sync
    if sync is None or sync.record.number == 1:
        return effects
    own = write.draft.environments(sync.record.environments)
    return [
        replace(
            effect, blocking=tuple(diagnostic for diagnostic in effect.diagnostics if diagnostic.is_error)
        )
        if effect.environment in own and not own[effect.environment].settings.advisory
        else effect
        for effect in effects
    ]


def _first_of_each_kind(effects: list[Effect]) -> list[Effect]:
    kinds: dict[tuple[str, ...], list[Effect]] = {}
    for effect in effects:
        kinds.setdefault(tuple(error.summary for error in effect.blocking), []).append(effect)
    return [effect for alike in kinds.values() for effect in alike[:MOST_NAMED]]


def _if_unpinned(write: PendingWrite, draft: Draft) -> Impact:
    moved = draft.fork()
    for user in write.draft.environments(reach(write)).values():
        uses = user.settings.uses
        unpinned = {**uses, **dict.fromkeys(write.draft.uploads.keys() & uses.keys(), LATEST)}
        if unpinned != uses:
            settings = msgspec.structs.replace(user.settings, uses=unpinned)
            moved.changed_environments[user.name] = replace(user, settings=settings)
    return _assess(write, moved, moved.changed_environments)
