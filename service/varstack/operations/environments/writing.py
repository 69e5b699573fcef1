"""Making, changing and deleting environments."""

from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action, Event
from varstack.model.environments.environment import EnvironmentSettings
from varstack.operations.changes.apply import PendingWrite, WriteOptions, perform
from varstack.operations.context import RequestContext
from varstack.operations.environments.drafting import (
    check_childless,
    draft_environments,
)
from varstack.operations.sets.drafting import draft_set_deletion
from varstack.operations.views.environments import EnvironmentView, environment_view
from varstack.operations.views.writes import Nothing, Written


def put_environment(
    context: RequestContext, name: str, settings: EnvironmentSettings, options: WriteOptions
) -> Written[EnvironmentView]:
    context.actor.require(Permission.WRITE, name)

    def plan(write: PendingWrite) -> EnvironmentView:
        before = write.snapshot.environment(name)
        write.expect(before.stamp if before else None)
        draft_environments(write, {name: settings})
        return environment_view(write.draft, write.draft.require_environment(name))

    return perform(context, options, plan)


def delete_environment(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    """Its sets go with it. Their history stays."""
    context.actor.require(Permission.WRITE, name)

    def plan(write: PendingWrite) -> Nothing:
        before = write.snapshot.require_environment(name)
        write.expect(before.stamp)
        check_childless(write, name)
        write.draft.changed_environments[name] = None
        for owned in write.snapshot.sets([name])[name]:
            draft_set_deletion(write, owned)
        write.events.append(Event(Action.ENVIRONMENT_DELETE, name, before=before.settings))
        return Nothing()

    return perform(context, options, plan)
