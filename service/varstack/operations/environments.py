"""Reading and changing environments."""

from collections.abc import Mapping

from varstack.model.draft import Draft
from varstack.model.environments import Environment, EnvironmentSettings
from varstack.model.events import Action, Event
from varstack.model.grants import Permission
from varstack.model.inheritance import check_inheritance
from varstack.model.parents import check_enforced_kept, check_new_parents
from varstack.model.refusals import Code, RefusalError
from varstack.operations.context import Call
from varstack.operations.paging import Paging, Word
from varstack.operations.set_drafting import draft_set_deletion
from varstack.operations.views.base import Page
from varstack.operations.views.environments import EnvironmentView, environment_view
from varstack.operations.views.writes import Nothing, Written
from varstack.operations.writing import Write, WriteOptions, perform
from varstack.store.history import last_revision_with
from varstack.store.snapshot import Snapshot


def readable_environments(call: Call) -> list[Environment]:
    """By name."""
    call.actor.require(Permission.READ)
    return [
        found for found in call.snapshot.all_environments() if call.actor.may(Permission.READ, found.name)
    ]


def list_environments(call: Call, paging: Paging) -> Page[EnvironmentView]:
    readable = readable_environments(call)
    after = paging.after(Word, "")
    rest = (found for found in readable if found.name > after)
    return paging.page(rest, lambda found: found.name, lambda found: environment_view(call.snapshot, found))


def get_environment(call: Call, name: str, revision: int | None = None) -> EnvironmentView:
    call.actor.require(Permission.READ, name)
    snapshot = call.snapshot_at(revision)
    return environment_view(snapshot, snapshot.require_environment(name))


def put_environment(
    call: Call, name: str, settings: EnvironmentSettings, options: WriteOptions
) -> Written[EnvironmentView]:
    call.actor.require(Permission.WRITE, name)

    def plan(write: Write) -> EnvironmentView:
        before = write.snapshot.environment(name)
        write.expect(before.stamp if before else None)
        draft_environments(write, {name: settings})
        return environment_view(write.draft, write.draft.require_environment(name))

    return perform(call, options, plan)


def delete_environment(call: Call, name: str, options: WriteOptions) -> Written[Nothing]:
    """Its sets go with it. Their history stays."""
    call.actor.require(Permission.WRITE, name)

    def plan(write: Write) -> Nothing:
        before = write.snapshot.require_environment(name)
        write.expect(before.stamp)
        _check_childless(write, name)
        write.draft.changed_environments[name] = None
        for owned in write.snapshot.sets([name])[name]:
            draft_set_deletion(write, owned)
        write.events.append(Event(Action.ENVIRONMENT_DELETE, name, before=before.settings))
        return Nothing()

    return perform(call, options, plan)


def draft_environments(write: Write, wanted: Mapping[str, EnvironmentSettings]) -> None:
    """They are checked together, so one may inherit from another that the same write creates."""
    draft, before = write.draft, write.snapshot.environments(wanted)
    new_lineage = []
    for name, settings in wanted.items():
        old = before[name].settings if name in before else None
        if settings == old:
            continue
        _check_uses(draft, settings)
        draft.changed_environments[name] = Environment(name, settings, draft.stamp)
        action = Action.ENVIRONMENT_UPDATE if old else Action.ENVIRONMENT_CREATE
        write.events.append(Event(action, name, before=old, after=settings))
        if old is None or old.inherits != settings.inherits:
            new_lineage.append(name)
    for name in new_lineage:
        had = before[name].settings.inherits if name in before else ()
        check_new_parents(
            write.call.actor, draft, name, [parent for parent in wanted[name].inherits if parent not in had]
        )
    _check_lineages(write, new_lineage)


def _check_lineages(write: Write, changed: list[str]) -> None:
    call, snapshot = write.call, write.snapshot
    family = snapshot.with_descendants(changed)
    check_inheritance(write.draft, changed, [member.name for member in family], call.limits)
    if call.actor.may(Permission.ADMINISTER):
        return
    for member in family:
        check_enforced_kept(call.actor, snapshot, write.draft, member.name)
    # Deleting an environment and making it again is a change of inherits too.
    for name in set(changed) - {member.name for member in family}:
        if revision := last_revision_with(call.store, name):
            check_enforced_kept(call.actor, Snapshot(call.store, snapshot.head, revision), write.draft, name)


def _check_uses(draft: Draft, settings: EnvironmentSettings) -> None:
    for module, version in settings.uses.items():
        try:
            draft.require_module_version(module, version)
        except RefusalError as missing:
            raise RefusalError(
                Code.UNKNOWN_MODULE, f"uses.{module}: {missing.detail} Upload it first."
            ) from None


def _check_childless(write: Write, name: str) -> None:
    children = [
        found.name for found in write.snapshot.with_descendants([name]) if name in found.settings.inherits
    ]
    if children:
        visible = [child for child in children if write.call.actor.may(Permission.READ, child)]
        who = ", ".join(visible[:10]) or "an environment outside this token's grants"
        raise RefusalError(
            Code.IN_USE, f"{name} is still inherited by {who}. Take it out of their inherits first."
        )
