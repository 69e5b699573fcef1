"""The answer to a write."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec import Struct

from varstack.engine.limits import Limits
from varstack.model.access.grants import Actor, Permission
from varstack.model.audit.events import Event
from varstack.model.changes.draft import Draft
from varstack.model.changes.impact import Effect
from varstack.model.review.proposal import ProposalState
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.paths import PathChange, changed_paths
from varstack.operations.views.sets import entry_view
from varstack.operations.views.values import Discloser, SourcedValue

V = TypeVar("V", bound=Struct)


class ValueChangeView(View, frozen=True):
    """A side is null where the module didn't, or doesn't, declare the variable."""

    variable: str
    before: SourcedValue | None
    after: SourcedValue | None
    paths: list[PathChange] | None = None


class EffectView(View, frozen=True):
    """What a write changes for one module in one environment. `diagnostics` has the new ones."""

    environment: str
    module: str
    version: str
    valid: bool
    changes: list[ValueChangeView]
    diagnostics: list[DiagnosticView]


class Outcome(View, frozen=True):
    """What a write did, or with `dry_run` would do.

    `revision` is the one that it made. If it made none, it is the one that last changed the resource.
    `broken_elsewhere` counts modules that get a new error in environments outside the token's grants.
    `impact_if_unpinned` is for a dry run of an upload: what pinned environments would get from it.
    `paths` has, by set and variable, the parts that change in each large entry.
    `needs` has the approvals that it waits for, by environment. With an `id` it was kept as a proposal, and
    nothing is changed yet.
    """

    revision: int
    changed: bool
    dry_run: bool
    impact: list[EffectView]
    diagnostics: list[DiagnosticView]
    broken_elsewhere: int = 0
    impact_if_unpinned: list[EffectView] | None = None
    paths: dict[str, dict[str, list[PathChange]]] | None = None
    needs: dict[str, int] | None = None
    id: str | None = None
    state: ProposalState | None = None


class Nothing(View, frozen=True):
    """A write's answer has no resource, as after a deletion."""


@dataclass(frozen=True, slots=True)
class Written(Generic[V]):
    """The API sends the fields of both as one object."""

    resource: V
    outcome: Outcome
    created: bool


def effect_views(effects: Iterable[Effect], actor: Actor, limits: Limits) -> list[EffectView]:
    """Those in environments that the actor may read, redacted."""
    sourced = Discloser(limits).sourced
    return [
        EffectView(
            effect.environment,
            effect.version.module,
            effect.version.version,
            effect.valid,
            [
                _change_view(change.variable, sourced(change.before), sourced(change.after))
                for change in effect.changes
            ],
            diagnostic_views(effect.diagnostics),
        )
        for effect in effects
        if actor.may(Permission.READ, effect.environment)
    ]


def _change_view(variable: str, before: SourcedValue | None, after: SourcedValue | None) -> ValueChangeView:
    return ValueChangeView(variable, before, after, changed_paths(variable, before, after))


def entry_paths(events: Iterable[Event], draft: Draft) -> dict[str, dict[str, list[PathChange]]]:
    found: dict[str, dict[str, list[PathChange]]] = {}
    for event in events:
        for change in event.changes:
            if not (event.environment and event.set and change.before and change.after):
                continue
            name, holder = change.variable, draft.require_set(event.environment, event.set)
            sides = (entry_view(entry, name in holder.sensitive) for entry in (change.before, change.after))
            if paths := changed_paths(name, *sides):
                found.setdefault(str(holder), {})[name] = paths
    return found
