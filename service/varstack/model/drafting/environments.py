"""Putting changes of environments into a draft, under the rules of inheritance."""

from collections.abc import Collection, Mapping

from varstack.model.access.grants import Permission
from varstack.model.audit.events import Action, Event
from varstack.model.changes.draft import Draft
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.expiry import outlived, outliving, refuse_past
from varstack.model.changes.options import check_revision
from varstack.model.drafting.review import require_pins, with_review
from varstack.model.drafting.sets import draft_set_deletion
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment, EnvironmentSettings
from varstack.model.environments.inheritance import check_inheritance, lineage
from varstack.model.environments.parents import check_enforced_kept, check_new_parents
from varstack.model.outputs.lookup import has_secret_outputs
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.layering import layers


def draft_environments(write: DraftWrite, changes: Mapping[str, EnvironmentWrite]) -> None:
    """Draft these environments together, so that one may inherit from another that the write creates."""
    draft, before = write.draft, write.snapshot.environments(changes)
    wanted = {}
    for name, change in changes.items():
        current = before.get(name) if change.whole else write.snapshot.require_environment(name)
        check_revision(change.expected_revision, current.stamp.revision if current else None)
        wanted[name] = with_review(write, name, change, change.settings_over(current))
    new_lineage = []
    for name, settings in wanted.items():
        old = before[name].settings if name in before else None
        if settings == old:
            continue
        _check_uses(draft, settings)
        if old and set(settings.heirs) - set(old.heirs):
            _check_wider_heirs(write, name)
        refuse_past(settings.expires_at, draft.stamp, f"expires_at of {name}")
        draft.changed_environments[name] = after = Environment(name, settings, draft.stamp)
        require_pins(write, after)
        action = Action.ENVIRONMENT_UPDATE if old else Action.ENVIRONMENT_CREATE
        write.events.append(Event(action, name, before=old, after=settings))
        if old is None or old.inherits != settings.inherits:
            new_lineage.append(name)
    for name in new_lineage:
        had = before[name].settings.inherits if name in before else ()
        check_new_parents(
            write.actor,
            draft,
            name,
            [parent for parent in wanted[name].inherits if parent not in had],
        )
    _check_lineages(write, new_lineage)
    _check_lifetimes(write)


def _check_wider_heirs(write: DraftWrite, name: str) -> None:
    """Someone who resolves elsewhere could name an environment of their own, and read this one through it."""
    actor, snapshot = write.actor, write.snapshot
    if not actor.may(Permission.REVEAL) or actor.may_reveal_all(name):
        return
    has_secrets = any(held.settings.inheritable and held.sensitive for held in layers(snapshot, name))
    if has_secrets or any(has_secret_outputs(snapshot, member) for member in lineage(snapshot, name)):
        raise RefusalError(
            Code.FORBIDDEN,
            f"This token may not add to the heirs of {name}. Heirs read its secrets, so a token that "
            "resolves anywhere needs the resolver role there too, for all modules.",
        )


def _check_lifetimes(write: DraftWrite) -> None:
    changed = write.draft.environments(write.draft.changed_environments)
    ending = [name for name, environment in changed.items() if environment.settings.expires_at]
    names = {*changed, *(environment.name for environment in write.snapshot.with_descendants(ending))}
    if offenders := outliving(write.draft, write.draft.environments(sorted(names)).values()):
        child, parent = offenders
        is_seen = write.actor.may(Permission.READ, child.name)
        raise outlived(child.name if is_seen else "an environment outside this token's grants", parent)


def _check_lineages(write: DraftWrite, changed: list[str]) -> None:
    actor, snapshot = write.actor, write.snapshot
    family = snapshot.with_descendants(changed)
    check_inheritance(write.draft, changed, [member.name for member in family], write.limits)
    if actor.may(Permission.ADMINISTER):
        return
    for member in family:
        check_enforced_kept(actor, snapshot, write.draft, member.name)
    # Deleting an environment and making it again is a change of inherits too.
    for name in set(changed) - {member.name for member in family}:
        if revision := write.catalogue.last_revision_with(name):
            check_enforced_kept(actor, write.snapshot_at(revision), write.draft, name)


def _check_uses(draft: Draft, settings: EnvironmentSettings) -> None:
    for module, version in settings.uses.items():
        try:
            draft.require_module_version(module, version)
        except RefusalError as missing:
            raise RefusalError(
                Code.UNKNOWN_MODULE, f"uses.{module}: {missing.detail} Upload it first."
            ) from None


def draft_environment_deletions(write: DraftWrite, names: Collection[str]) -> None:
    """Draft the deletion of these environments, with their sets."""
    write.draft.changed_environments |= dict.fromkeys(names)
    for name in names:
        before = write.snapshot.require_environment(name)
        _check_childless(write, name)
        for owned in write.snapshot.sets([name])[name]:
            draft_set_deletion(write, owned)
        write.events.append(Event(Action.ENVIRONMENT_DELETE, name, before=before.settings))


def _check_childless(write: DraftWrite, name: str) -> None:
    candidates = {
        *(environment.name for environment in write.snapshot.with_descendants([name])),
        *write.changes.environments,
    }
    children = sorted(
        child
        for child, environment in write.draft.environments(candidates).items()
        if name in environment.settings.inherits
    )
    if children:
        visible = [child for child in children if write.actor.may(Permission.READ, child)]
        who = ", ".join(visible[:10]) or "an environment outside this token's grants"
        raise RefusalError(
            Code.IN_USE, f"{name} is still inherited by {who}. Take it out of their inherits first."
        )
