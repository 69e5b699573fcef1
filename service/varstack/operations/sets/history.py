"""Going back to an earlier version of a set, and destroying a value's past."""

from dataclasses import replace

from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action
from varstack.model.changes.change_set import ChangeSet, Purge
from varstack.model.changes.set_write import RESET_BY_PUT, EntryWrite, SetWrite
from varstack.model.refusals import Code, RefusalError
from varstack.operations.changes.apply import Resource, apply
from varstack.operations.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.sets.writing import set_resource
from varstack.operations.views.sets import SetView
from varstack.operations.views.writes import Nothing, Written


def roll_back(
    context: RequestContext, environment: str, name: str, revision: int, options: WriteOptions
) -> Written[SetView]:
    """Write the set as it was at the revision, as a new revision. It brings back a deleted set too."""
    context.actor.require(Permission.WRITE, environment)
    target = context.snapshot_at(revision).require_set(environment, name)
    if context.snapshot.environment(environment) is None:
        detail = (
            f"The environment {environment} was deleted, so its set can't be brought back yet. Make the "
            f"environment again first: its settings are still there at revision {revision}."
        )
        raise RefusalError(Code.ENVIRONMENT_NOT_FOUND, detail)
    change = SetWrite(
        {setting: getattr(target.settings, setting) for setting in RESET_BY_PUT},
        {
            variable: EntryWrite(copy_of=target.stored_name(variable), copy_at=revision)
            for variable in target.entries
        },
        whole=True,
        action=Action.SET_ROLLBACK,
    )
    options = replace(options, message=options.message or f"Roll back to revision {revision}")
    changes = ChangeSet(sets={(environment, name): change})
    return replace(apply(context, changes, options, set_resource(environment, name)), created=False)


def purge(
    context: RequestContext, environment: str, name: str, variables: list[str], options: WriteOptions
) -> Written[Nothing]:
    """Destroy every version of these names, the current one too."""
    changes = ChangeSet(purges=(Purge(environment, name, tuple(variables)),))
    resource = Resource(set_resource(environment, name).revision, lambda _: Nothing())
    return replace(apply(context, changes, options, resource), created=False)
