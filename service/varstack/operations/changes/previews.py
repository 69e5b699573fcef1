"""A write's preview, and the digest that lets it be saved only as it was shown."""

import hashlib
from collections.abc import Sequence

import msgspec

from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Actor
from varstack.model.audit.events import Event
from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.resolution.resolver import Resolver
from varstack.operations.changes.check import CheckResult
from varstack.operations.changes.expression_results import expression_results
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.views.audit import ProposedChange, entry_change_view
from varstack.operations.views.base import encode
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.sets import EntryView
from varstack.operations.views.values import SourcedValue
from varstack.operations.views.writes import EffectView, Preview

_MOST_EXPLAINED = 10


def preview_of(write: PendingWrite, check: CheckResult) -> Preview | None:
    """The preview, if the write asks for one. Refuses a write that is no longer as it was previewed."""
    expected = write.options.previewed
    if expected is None:
        return None
    changes = [proposed_change(write, event, write.context.actor) for event in write.events]
    effects = sorted(encode(_effect_key(effect)) for effect in check.impact)
    clashes = sorted(
        encode((view.rule, view.environment, view.module)) for view in check.diagnostics if view.rule
    )
    shown = ([*map(_change_key, changes)], effects, clashes)
    digest = hashlib.sha256(encode(shown)).hexdigest()
    if expected not in ("", digest) and not write.options.dry_run:
        detail = "It would not do what the preview showed, so nothing was saved."
        raise RefusalError(Code.ETAG_MISMATCH, detail, reason=Reason.PREVIEW_OUTDATED)
    return Preview(changes, digest, expression_results(write) if write.options.dry_run else [])


def proposed_change(write: PendingWrite, event: Event, actor: Actor) -> ProposedChange:
    """One of a draft's events, redacted."""
    hidden: set[str] = set()
    if event.environment and event.set:
        for state in (write.draft.before(), write.draft):
            if variable_set := state.variable_set(event.environment, event.set):
                hidden.update(variable_set.sensitive)
    return ProposedChange(
        event.action,
        event.environment,
        event.set,
        event.module,
        event.subject,
        msgspec.to_builtins(event.before),
        msgspec.to_builtins(event.after),
        [entry_change_view(change, change.variable in hidden, actor) for change in event.changes],
    )


def with_remaining_errors(write: PendingWrite, impact: Sequence[EffectView]) -> list[EffectView]:
    """The effects, of which the first few that stay broken for an older reason say which."""
    unexplained = [
        index
        for index, effect in enumerate(impact)
        if not (effect.valid or any(diagnostic.severity == "error" for diagnostic in effect.diagnostics))
    ]
    effects, resolver = list(impact), Resolver(write.draft, Options(limits=write.context.limits))
    for index in unexplained[:_MOST_EXPLAINED]:
        effect = effects[index]
        if environment := write.draft.environment(effect.environment):
            result = resolver.status(resolver.resolve_pair(environment, effect.module))
            errors = diagnostic_views(diagnostic for diagnostic in result.diagnostics if diagnostic.is_error)
            effects[index] = msgspec.structs.replace(effect, remaining=errors or None)
    return effects


def _change_key(change: ProposedChange) -> object:
    """What a person sees of a change. Stamps and a new token's id differ from one draft to the next."""
    before, after = (side if isinstance(side, dict) else {} for side in (change.before, change.after))
    settings = [
        (name, before.get(name), after.get(name))
        for name in sorted({*before, *after} - {"id"})
        if before.get(name) != after.get(name)
    ]
    entries = [(entry.variable, *map(_entry_key, (entry.before, entry.after))) for entry in change.changes]
    return change.action, change.environment, change.set, change.subject, settings, entries


def _entry_key(entry: EntryView | None) -> object:
    return entry and msgspec.structs.replace(entry, revision=0, at=None)


def _effect_key(effect: EffectView) -> object:
    values = [(change.variable, *map(_value_key, (change.before, change.after))) for change in effect.changes]
    codes = sorted((diagnostic.code, diagnostic.variable or "") for diagnostic in effect.diagnostics)
    return effect.places, effect.valid, values, codes


def _value_key(shown: SourcedValue | None) -> object:
    source = shown and shown.source and (shown.source.environment, shown.source.name)
    return shown and (msgspec.structs.replace(shown, source=None), source)
