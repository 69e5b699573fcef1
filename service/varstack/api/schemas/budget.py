"""Bounding the work of loading one request. A schema takes tens of steps for a few bytes of body."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from varstack.engine.budget import Budget
from varstack.engine.limits import LimitError, Limits

OBJECT_STEPS = 20
MEMBER_STEPS = 5
HINT_STEPS = 100

_budget: ContextVar[Budget] = ContextVar("budget")


@contextmanager
def loading_within(limits: Limits) -> Iterator[None]:
    """A block in which a schema raises LimitError once the budget of one evaluation is spent."""
    token = _budget.set(Budget(limits))
    try:
        yield
    finally:
        _budget.reset(token)


def current_limits() -> Limits:
    return _budget.get().limits


def charge(steps: int) -> None:
    try:
        _budget.get().charge_steps(steps)
    except LimitError:
        raise current_limits().exceeded("evaluation_steps", "the request has too many fields") from None
