"""Bounds on what one piece of input may cost. Past one, the error's code is `limit_exceeded`."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity

MB = 1024 * 1024


def _carry_on() -> None:
    pass


@dataclass(frozen=True, slots=True)
class Limits:
    """The limits on one piece of work. Each number is also the setting `VARSTACK_MAX_<FIELD>`.

    Long work calls `pause` about once a millisecond, so that a server can let other requests go first.
    """

    request_bytes: int = 10 * MB
    archive_bytes: int = 50 * MB
    unpacked_bytes: int = 200 * MB
    sync_bytes: int = 32 * MB
    archive_files: int = 20_000
    value_bytes: int = 1 * MB
    set_entries: int = 10_000
    nesting: int = 100
    inheritance: int = 20
    module_depth: int = 100
    module_calls: int = 5_000
    module_instances: int = 10_000
    evaluation_steps: int = 3_000_000
    evaluation_bytes: int = 256 * MB
    check_steps: int = 30_000_000
    pause: Callable[[], None] = field(default=_carry_on, repr=False, compare=False)

    def for_sync(self) -> "Limits":
        """A repository can't be sent in parts, so reading it may take as many steps as a write's check."""
        return replace(self, evaluation_steps=max(self.check_steps, self.evaluation_steps))

    def exceeded(self, limit: str, what: str, where: Range | None = None) -> "LimitError":
        """The error for `what` ("the archive is too large") having passed the field `limit`."""
        return LimitError(
            Diagnostic(Severity.ERROR, DiagnosticCode.LIMIT_EXCEEDED, what, self.stated(limit), range=where)
        )

    def stated(self, limit: str) -> str:
        """A sentence that gives the field's value and names its setting."""
        return f"The limit is {getattr(self, limit):,}, set by VARSTACK_MAX_{limit.upper()}."


class LimitError(DiagnosticError):
    """A limit was passed. `try` and `can` don't catch it."""


DEFAULT_LIMITS = Limits()
# For reading again what was held to the limits when it was stored.
NO_LIMITS = Limits(nesting=sys.maxsize, evaluation_steps=sys.maxsize, evaluation_bytes=sys.maxsize)
LIMIT_NAMES = tuple(limit.name for limit in fields(Limits) if limit.type is int)
