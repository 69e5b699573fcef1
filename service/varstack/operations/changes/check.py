"""Resolving a draft wherever it has an effect, before it is committed."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from varstack.engine.diagnostics import Diagnostic
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Permission
from varstack.model.changes.draft import Draft, Upload
from varstack.model.changes.impact import Impact, ImpactCheck
from varstack.model.environments.environment import Environment
from varstack.model.names import LATEST
from varstack.model.refusals import Code, RefusalError, refusal_of
from varstack.model.resolution.policy import under_policy
from varstack.operations.context import RequestContext
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.writes import EffectView, effect_views


@dataclass(frozen=True, slots=True)
class Check:
    """As far as the caller may see it. `errors` and `blocked_elsewhere` refuse a write that isn't forced.

    So does a `gap` that is an error.
    """

    impact: list[EffectView] = field(default_factory=list)
    errors: list[DiagnosticView] = field(default_factory=list)
    broken_elsewhere: int = 0
    blocked_elsewhere: bool = False
    impact_if_unpinned: list[EffectView] | None = None
    gap: Diagnostic | None = None

    @property
    def diagnostics(self) -> list[DiagnosticView]:
        return [*self.errors, *diagnostic_views([self.gap] if self.gap else [])]

    def refuse_unless_passed(self) -> None:
        if self.errors or self.blocked_elsewhere:
            raise self._would_break()
        if self.gap and self.gap.is_error:
            advice = f"{self.gap.detail} To save the write anyway, force it."
            raise refusal_of(Code.LIMIT_EXCEEDED, [replace(self.gap, detail=advice)])

    def _would_break(self) -> RefusalError:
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
            f"The write would break {cause} To write it anyway, add force=true.",
            members=members,
        )


def check_draft(
    context: RequestContext, draft: Draft, warnings: Iterable[Diagnostic], dry_run: bool
) -> Check:
    """`warnings` are the write's own, which the policy of their set's environment may make errors."""
    family = _affected(context, draft)
    context.snapshot.preload(family)
    impact = _assess(context, draft, {*(member.name for member in family), *draft.changed_environments})
    unpinned = _if_unpinned(context, draft, draft.upload, family) if dry_run and draft.upload else None
    effects = impact.effects
    hidden = [effect for effect in effects if not context.actor.may(Permission.READ, effect.environment)]
    errors = [
        error
        for effect in effects
        if effect.blocking and context.actor.may(Permission.READ, effect.environment)
        for error in diagnostic_views(effect.blocking, effect.environment, effect.version.module)
    ]
    return Check(
        impact=effect_views(effects, context.actor, context.limits),
        errors=errors + _escalated(draft, warnings),
        broken_elsewhere=sum(any(found.is_error for found in effect.diagnostics) for effect in hidden),
        blocked_elsewhere=any(effect.blocking for effect in hidden),
        impact_if_unpinned=effect_views(unpinned.effects, context.actor, context.limits)
        if unpinned
        else None,
        gap=impact.gap or (unpinned.gap if unpinned else None),
    )


def _affected(context: RequestContext, draft: Draft) -> list[Environment]:
    if draft.upload:
        module = draft.upload.version.module
        return [found for found in context.snapshot.all_environments() if module in found.settings.uses]
    return context.snapshot.with_descendants(
        {*draft.changed_environments, *(owner for owner, _ in draft.changed_sets)}
    )


def _assess(context: RequestContext, draft: Draft, environments: Iterable[str]) -> Impact:
    return ImpactCheck(draft, Options(limits=context.limits)).impact(environments)


def _escalated(draft: Draft, warnings: Iterable[Diagnostic]) -> list[DiagnosticView]:
    errors = []
    for warning in warnings:
        owner = draft.environment(warning.source.environment or "") if warning.source else None
        if owner:
            judged = under_policy([warning], owner.settings.policy)
            errors += diagnostic_views([found for found in judged if found.is_error], owner.name)
    return errors


def _if_unpinned(context: RequestContext, draft: Draft, upload: Upload, users: list[Environment]) -> Impact:
    module = upload.version.module
    moved = draft.fork()
    for user in users:
        if user.version_of(module) != LATEST:
            settings = replace(user.settings, uses={**user.settings.uses, module: LATEST})
            moved.changed_environments[user.name] = replace(user, settings=settings)
    return _assess(context, moved, moved.changed_environments)
