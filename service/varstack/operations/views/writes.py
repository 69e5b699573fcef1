"""The answer to a write."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from typing import Generic, TypeVar

from msgspec import Raw, Struct, structs

from varstack.engine.limits import Limits
from varstack.model.access.grants import Actor, Permission
from varstack.model.audit.events import Event
from varstack.model.changes.draft import Draft
from varstack.model.changes.impact import Effect
from varstack.model.review.proposal import ProposalState
from varstack.operations.views.audit import ProposedChange
from varstack.operations.views.base import View, encode
from varstack.operations.views.diagnostics import DiagnosticView, diagnostic_views
from varstack.operations.views.paths import PathChange, changed_paths
from varstack.operations.views.sets import entry_view
from varstack.operations.views.values import Redactor, SourcedValue
from varstack.scheduler import pause

V = TypeVar("V", bound=Struct)
MOST_NAMED = 20
_SMALL_BYTES = 500


class ValueChangeView(View, frozen=True):
    """A side is null where the module didn't, or doesn't, declare the variable."""

    variable: str
    before: SourcedValue | None
    after: SourcedValue | None
    paths: list[PathChange] | None = None


class EffectGroup(View, frozen=True):
    """`count` pairs of environment and module. Each list has the first 20 names, of as many as its count."""

    count: int
    environments: list[str]
    environment_count: int
    modules: list[str]
    module_count: int


class EffectView(View, frozen=True):
    """What a write changes for one module in one environment. `diagnostics` has the new ones.

    With `impact=summary` it stands for a `group` of equal effects, and is the first of them. In a dry run
    or a proposal, the first ten that stay broken with no new error have the old ones in `remaining`.
    """

    environment: str
    module: str
    version: str
    valid: bool
    changes: list[ValueChangeView]
    diagnostics: list[DiagnosticView]
    group: EffectGroup | None = None
    remaining: list[DiagnosticView] | None = None

    @property
    def places(self) -> EffectGroup:
        return self.group or _group([self])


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
class ExpressionResult:
    """A variable's final value where a written expression reaches. Unless that `wins`, a higher set does."""

    variable: str
    environment: str
    module: str
    final: SourcedValue
    wins: bool


@dataclass(frozen=True, slots=True)
class Preview:
    """What a write changes. `digest` stands for that and for its impact, as far as the caller sees them."""

    changes: list[ProposedChange]
    digest: str
    results: list[ExpressionResult]


@dataclass(frozen=True, slots=True)
class Written(Generic[V]):
    """The API sends the fields of `resource` and `outcome` as one object."""

    resource: V
    outcome: Outcome
    created: bool
    preview: Preview | None = None


def effect_views(
    effects: Iterable[Effect], actor: Actor, limits: Limits, *, summary: bool = False
) -> list[EffectView]:
    """The effects in environments that the actor may read, redacted."""
    sourced, may_read = Redactor(limits).sourced, cache(partial(actor.may, Permission.READ))
    # Effects that were worked out once share their tuples, which the caller keeps alive.
    shown: dict[tuple[int, int], tuple[list[ValueChangeView], list[DiagnosticView]]] = {}
    views = []
    for effect in (effect for effect in effects if may_read(effect.environment)):
        key = (id(effect.changes), id(effect.diagnostics))
        # Each copy of a large value counts towards the size of a whole answer.
        if key not in shown or not (summary or _is_small(shown[key][0])):
            changes = [
                _change_view(value_change.variable, sourced(value_change.before), sourced(value_change.after))
                for value_change in effect.changes
            ]
            shown[key] = (changes, diagnostic_views(effect.diagnostics))
        version = effect.version
        views.append(
            EffectView(effect.environment, version.module, version.version, effect.valid, *shown[key])
        )
    return _grouped(views) if summary else views


def _is_small(changes: list[ValueChangeView]) -> bool:
    sides = (side.value for change in changes for side in (change.before, change.after) if side)
    return sum(len(value) for value in sides if isinstance(value, Raw)) <= _SMALL_BYTES


def _grouped(views: list[EffectView]) -> list[EffectView]:
    """Group effects by what is shown, so that no group tells if two secrets are equal. Broken ones first."""
    groups: dict[tuple[bool, bytes], list[EffectView]] = {}
    texts: dict[int, bytes] = {}
    for view in views:
        pause()
        if id(view.changes) not in texts:
            texts[id(view.changes)] = encode((view.changes, view.diagnostics))
        groups.setdefault((view.valid, texts[id(view.changes)]), []).append(view)
    ordered = sorted(groups.values(), key=lambda members: (members[0].valid, -len(members)))
    return [structs.replace(members[0], group=_group(members)) for members in ordered]


def _group(members: list[EffectView]) -> EffectGroup:
    environments = sorted({effect.environment for effect in members})
    modules = sorted({effect.module for effect in members})
    return EffectGroup(
        len(members), environments[:MOST_NAMED], len(environments), modules[:MOST_NAMED], len(modules)
    )


def _change_view(variable: str, before: SourcedValue | None, after: SourcedValue | None) -> ValueChangeView:
    return ValueChangeView(variable, before, after, changed_paths(variable, before, after))


def entry_paths(events: Iterable[Event], draft: Draft) -> dict[str, dict[str, list[PathChange]]]:
    by_set: dict[str, dict[str, list[PathChange]]] = {}
    for event in events:
        for change in event.changes:
            if not (event.environment and event.set and change.before and change.after):
                continue
            name, holder = change.variable, draft.require_set(event.environment, event.set)
            sides = (entry_view(entry, name in holder.sensitive) for entry in (change.before, change.after))
            if paths := changed_paths(name, *sides):
                by_set.setdefault(str(holder), {})[name] = paths
    return by_set
