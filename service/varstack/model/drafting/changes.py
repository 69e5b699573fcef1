"""Drafting a whole change over a snapshot, under the rules that no `force` overrides."""

from collections.abc import Iterator
from contextlib import contextmanager

from varstack.engine.budget import Budget
from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.collisions import collisions
from varstack.model.changes.options import check_revision, collided
from varstack.model.drafting.environments import draft_environment_deletions, draft_environments
from varstack.model.drafting.expressions import refuse_module_cycles, refuse_reading_secrets
from varstack.model.drafting.module_scopes import refuse_beyond_scope
from varstack.model.drafting.modules import draft_uploads
from varstack.model.drafting.outputs import draft_outputs_purge, draft_publication
from varstack.model.drafting.purging import draft_purge
from varstack.model.drafting.rules import authorise_rules, draft_rules
from varstack.model.drafting.sensitivity import mark_new_copies
from varstack.model.drafting.sets import check_entries, draft_set, draft_set_deletion, warn_of_shadows
from varstack.model.drafting.temporary import mark_overrides_of_new_secrets, set_temporary_values_apart
from varstack.model.drafting.warnings import warn_of_never_declared
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, RefusalError, over_limit
from varstack.model.repositories.isolation import refuse_crossing
from varstack.model.repositories.overrides import conflict_with_repositories
from varstack.model.secrets.stores import SECRET_STORE_KIND


def authorise(actor: Actor, changes: ChangeSet) -> None:
    """Check the rights that need no stored state. Others, such as to copy a secret, come with drafting."""
    for module in changes.modules:
        actor.require(Permission.PUBLISH, module=module)
    for environment in changes.owners:
        actor.require(Permission.WRITE, environment)
    for rules in changes.rules.values():
        authorise_rules(actor, rules)
    if changes.purges or changes.outputs_purge or changes.records or changes.tokens:
        actor.require(Permission.ADMINISTER)


def check_literals(changes: ChangeSet, budget: Budget) -> None:
    """Refuse values that can't be read. It needs no stored state, so once is enough."""
    limits, spent = budget.limits, 0
    for place, change in changes.sets.items():
        with _about(place):
            check_entries(change.variables if change else {}, budget)
        # A repository cannot be written in parts, so each of its sets has a budget, within that of a check.
        if changes.sync:
            spent, budget = spent + budget.effort, Budget(limits)
            if spent > limits.check_steps:
                raise over_limit(limits, "check_steps", "the repository's values take too many steps to read")


def draft_changes(write: DraftWrite) -> None:
    changes, snapshot = write.changes, write.snapshot
    snapshot.preload(snapshot.environments(changes.owners).values())
    _refuse_collisions(write)
    changes = write.changes = set_temporary_values_apart(write)
    draft_uploads(write)
    draft_environments(write, {name: change for name, change in changes.environments.items() if change})
    for place, change in changes.sets.items():
        with _about(place):
            if change is None:
                draft_set_deletion(write, snapshot.require_set(*place))
            else:
                before = snapshot.variable_set(*place)
                check_revision(change.expected_revision, before.stamp.revision if before else None)
                draft_set(write, *place, change)
    draft_environment_deletions(write, [name for name, change in changes.environments.items() if not change])
    for purge in changes.purges:
        draft_purge(write, purge)
    if changes.publication:
        draft_publication(write, changes.publication)
    if changes.outputs_purge:
        draft_outputs_purge(write, changes.outputs_purge)
    refuse_beyond_scope(write)
    _protect_repositories(write)
    mark_overrides_of_new_secrets(write)
    mark_new_copies(write)
    refuse_reading_secrets(write)
    refuse_module_cycles(write)
    warn_of_shadows(write)
    warn_of_never_declared(write)
    draft_rules(write)
    for record in changes.records:
        write.events.append(record.event)
        if record.kind == SECRET_STORE_KIND:
            write.draft.changed_stores[record.name] = record.settings
    write.events += [token.event for token in changes.tokens]


def _protect_repositories(write: DraftWrite) -> None:
    """Refuse a sync that reaches another's modules, or a write by hand that beats a value in git.

    Writing over a repository's value and accepting a new error are two consents. A `force` that stands for
    one of them is used up by the first.
    """
    options = write.options
    if write.changes.sync:
        if not options.force:
            refuse_crossing(write, write.changes.sync)
    elif not options.overrides and (refusal := conflict_with_repositories(write)):
        if not (options.force and options.force_once):
            raise refusal
        write.force_is_spent = True


def _refuse_collisions(write: DraftWrite) -> None:
    based_on, changes = write.options.based_on, write.changes
    if based_on is None:
        return
    # The source of a copy may lie where the author can't look, and a refusal would tell of it.
    visible = [
        collision
        for collision in collisions(changes, write.snapshot_at(based_on), write.snapshot)
        if write.actor.may(Permission.READ, collision.environment)
    ]
    if visible or ((changes.records or changes.tokens) and (write.resource_revision or 0) > based_on):
        raise collided(visible, based_on)


@contextmanager
def _about(place: tuple[str, str]) -> Iterator[None]:
    try:
        yield
    except RefusalError as refusal:
        if refusal.code not in (Code.FORBIDDEN, Code.UNAVAILABLE):
            refusal.set = "/".join(place)
        raise
