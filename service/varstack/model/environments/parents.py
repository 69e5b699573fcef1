"""Who may change what an environment inherits: a parent gives both its secrets and its rules."""

from collections.abc import Iterable

from varstack.engine.diagnostics import Tier
from varstack.model.access.grants import Actor, Permission
from varstack.model.changes.draft import Draft
from varstack.model.environments.inheritance import lineage
from varstack.model.names import matches
from varstack.model.refusals import Code, RefusalError
from varstack.model.state import State


def check_new_parents(actor: Actor, draft: Draft, child: str, parents: Iterable[str]) -> None:
    """Refuse a parent that the writer may not inherit from. One that the same write makes is allowed."""
    for name in parents:
        parent = draft.environment(name)
        is_new = parent is not None and draft.base.environment(name) is None
        is_previewed = actor.only_previews(child) and actor.may(Permission.READ, name)
        is_heir = parent is not None and matches(parent.settings.heirs, child)
        if not (is_new or is_previewed or is_heir or actor.may_reveal_all(name)):
            raise RefusalError(
                Code.FORBIDDEN,
                "This token may not add that parent. Inheriting exposes a parent's secrets, so it needs "
                "the resolver role there for all modules, or a name that the parent's heirs match.",
            )


def check_enforced_kept(actor: Actor, before: State, after: State, environment: str) -> None:
    """Refuse, except to an admin, a change that removes or outranks an inherited enforced set.

    An ancestor that moves ahead outranks if it enforces something, or if this actor could make it.
    """
    if actor.may(Permission.ADMINISTER):
        return
    old, new = lineage(before, environment)[:-1], lineage(after, environment)[:-1]
    for index, ancestor in enumerate(old):
        if not _enforces(before, ancestor):
            continue
        if ancestor not in new or any(
            _enforces(after, rival) or actor.may(Permission.WRITE, rival)
            for rival in new[: new.index(ancestor)]
            if rival not in old[:index]
        ):
            raise RefusalError(
                Code.FORBIDDEN,
                "This change of inherits would remove or outrank an inherited enforced set, which only an "
                "admin may do. Keep the enforcing parent, and list new parents after it.",
            )


def _enforces(state: State, environment: str) -> bool:
    return any(
        variable_set.settings.tier is Tier.ENFORCED and variable_set.settings.inheritable
        for variable_set in state.sets([environment])[environment]
    )
