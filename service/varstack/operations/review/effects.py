"""A proposal's effect on the environments that review it: what is shown, and whether it has changed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import msgspec

from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.changes.draft import Draft
from varstack.model.changes.impact import Effect, Impact, ImpactCheck
from varstack.model.names import LATEST
from varstack.model.resolution.equality import same_value
from varstack.operations.changes.pending import PendingWrite
from varstack.store.state.catalogue import latest_versions


def reviewed_impact(write: PendingWrite, environments: Collection[str]) -> Impact:
    """Work out the write's impact on these environments alone, so that no other uses up the budget."""
    draft = _using_every_module(write, environments)
    check = ImpactCheck(draft, Options(limits=write.context.limits), write.changes.judged_together)
    return check.impact(check.concerned(environments))


def differences(shown: Sequence[Effect], present: Sequence[Effect]) -> Iterator[tuple[str, str]]:
    """Give the environment of each way in which the present effects aren't those shown, and words for it.

    Secrets are compared by the entries that they come from, so the result tells nothing of their values.
    """
    old, new = _final_values(shown), _final_values(present)
    for place in sorted(old.keys() | new.keys()):
        if place not in old or place not in new or not _is_unchanged(old[place], new[place]):
            environment, module, variable = place
            yield environment, f"its effect on {variable} of {module} in {environment} has changed"
    for environment, module, *_ in sorted(_errors(present) - _errors(shown)):
        yield environment, f"it would now bring an error to {module} in {environment}"


def _final_values(effects: Sequence[Effect]) -> dict[tuple[str, str, str], ResolvedVariable | None]:
    return {
        (effect.environment, effect.version.module, change.variable): change.after
        for effect in effects
        for change in effect.changes
    }


def _errors(effects: Sequence[Effect]) -> set[tuple[str, ...]]:
    return {
        (
            effect.environment,
            effect.version.module,
            error.code,
            error.rule or error.address or error.variable or "",
        )
        for effect in effects
        for error in effect.diagnostics
        if error.is_error
    }


def _is_unchanged(shown: ResolvedVariable | None, present: ResolvedVariable | None) -> bool:
    return same_value(shown, present) and _succession(shown) == _succession(present)


def _succession(variable: ResolvedVariable | None) -> list[object]:
    """If the value is temporary, when it ends and the entries that then take over are part of the effect."""
    sources = [candidate.source for candidate in variable.stack] if variable else []
    is_temporary = variable and any(source.expires_at for source in sources[: variable.contributors])
    return [(source.identity, source.expires_at) for source in sources] if is_temporary else []


def _using_every_module(write: PendingWrite, environments: Collection[str]) -> Draft:
    """The draft, in which an environment with no `uses` uses every module, since it may fetch any."""
    draft = write.draft
    sides = (draft.base, draft)
    if all(user.settings.uses for state in sides for user in state.environments(environments).values()):
        return draft
    stored = [version.module for version in latest_versions(write.snapshot)]
    before = Draft(draft.base, draft.stamp)
    after = Draft(before, draft.stamp)
    after.changed_environments |= draft.changed_environments
    after.changed_sets, after.uploads = draft.changed_sets, draft.uploads
    after.newly_sensitive, after.purged = draft.newly_sensitive, draft.purged
    for key, group in draft.changed_rules.items():
        after.change_rules(key, group)
    for state, target, modules in ((draft.base, before, stored), (draft, after, [*stored, *draft.uploads])):
        for name, environment in state.environments(environments).items():
            uses = environment.settings.uses or dict.fromkeys(modules, LATEST)
            settings = msgspec.structs.replace(environment.settings, uses=uses)
            target.changed_environments[name] = replace(environment, settings=settings)
    return after
