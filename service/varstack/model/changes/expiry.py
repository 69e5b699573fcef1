"""The rules for what ends by itself."""

from collections.abc import Iterable
from datetime import datetime

from varstack.model.environments.environment import Environment
from varstack.model.refusals import Code, RefusalError
from varstack.model.stamps import Stamp
from varstack.model.state import State


def refuse_past(time: datetime | None, now: Stamp, what: str) -> None:
    if time and time <= now.at:
        detail = f"{what} is in the past: {_spelt(time)}. It is now {_spelt(now.at)}."
        raise RefusalError(Code.INVALID_REQUEST, detail)


def outliving(state: State, children: Iterable[Environment]) -> tuple[Environment, Environment] | None:
    """A child that would still be there when a parent of it ends, and that parent."""
    for child in children:
        for parent in state.environments(child.settings.inherits).values():
            end, own = parent.settings.expires_at, child.settings.expires_at
            if end and (own is None or own > end):
                return child, parent
    return None


def outlived(child: str, parent: Environment) -> RefusalError:
    assert parent.settings.expires_at, "only a parent that ends can be outlived"
    detail = (
        f"{parent.name} would end at {_spelt(parent.settings.expires_at)}, while {child} still "
        f"inherits from it. "
        "An environment ends no later than its parents: give the child an expires_at up to then, or let "
        "the parent last."
    )
    return RefusalError(Code.INVALID_REQUEST, detail)


def _spelt(time: datetime) -> str:
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"
