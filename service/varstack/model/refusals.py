"""Why a request is not carried out. The codes are part of the API."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from enum import StrEnum, auto

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity
from varstack.engine.limits import Limits


class Code(StrEnum):
    BAD_REQUEST = auto()
    INVALID_JSON = auto()
    AUTHORIZATION_PENDING = auto()
    ACCESS_DENIED = auto()
    EXPIRED_TOKEN = auto()
    UNAUTHORIZED = auto()
    FORBIDDEN = auto()
    REVIEW_REQUIRED = auto()
    OWN_PROPOSAL = auto()
    NOT_FOUND = auto()
    ENVIRONMENT_NOT_FOUND = auto()
    SET_NOT_FOUND = auto()
    MODULE_NOT_FOUND = auto()
    REVISION_NOT_FOUND = auto()
    RUN_NOT_FOUND = auto()
    NOT_APPLIED = auto()
    METHOD_NOT_ALLOWED = auto()
    VERSION_EXISTS = auto()
    IN_USE = auto()
    MANAGED_ELSEWHERE = auto()
    NOT_ADOPTED = auto()
    OLDER_COMMIT = auto()
    PREFIX_CHANGED = auto()
    CHECKOUT_DIFFERS = auto()
    PROPOSAL_STALE = auto()
    PROPOSAL_CLOSED = auto()
    RUN_FINISHED = auto()
    PLAN_MISMATCH = auto()
    OUTPUT_NOT_PUBLISHED = auto()
    OUTPUT_STALE = auto()
    OUTPUTS_OUTDATED = auto()
    PURGED = auto()
    ETAG_MISMATCH = auto()
    TOO_LARGE = auto()
    UNSUPPORTED_MEDIA_TYPE = auto()
    INVALID_REQUEST = auto()
    CLIENT_OUTDATED = auto()
    INVALID_MODULE = auto()
    INVALID_ARCHIVE = auto()
    INVALID_FILE = auto()
    INVALID_ENTRY = auto()
    INVALID_VARIABLES = auto()
    UNKNOWN_PARENT = auto()
    UNKNOWN_MODULE = auto()
    INHERITANCE_CYCLE = auto()
    CYCLE = auto()
    EPHEMERAL_NOT_STORABLE = auto()
    MODULE_NOT_USED = auto()
    NOT_PROMOTABLE = auto()
    AMBIGUOUS_PLACEMENT = auto()
    NO_EFFECT = auto()
    PIN_REQUIRED = auto()
    WOULD_BREAK = auto()
    LIMIT_EXCEEDED = auto()
    SECRET_NOT_ALLOWED = auto()
    SECRET_NOT_SET = auto()
    SECRET_UNREADABLE = auto()
    TOO_MANY_ATTEMPTS = auto()
    BUSY = auto()
    INTERNAL_ERROR = auto()
    UNAVAILABLE = auto()
    SECRET_STORE_UNAVAILABLE = auto()
    ISSUER_UNAVAILABLE = auto()


class Reason(StrEnum):
    """Which of a code's causes it is, where each client has its own way to mend that."""

    MISSING_GRANT = auto()
    NO_SUCH_ROUTE = auto()
    NEEDS_FORCE = auto()
    NEEDS_BOTH = auto()
    NEEDS_PROPOSAL = auto()
    COLLISION = auto()
    PREVIEW_OUTDATED = auto()
    NAME_TAKEN = auto()
    NEEDS_MODULE = auto()
    NEEDS_SET = auto()


class RefusalError(Exception):
    """A request that was refused, and changed nothing. `members` are further, redacted fields.

    `detail` is a sentence on what is wrong, and then any on what to do, in words that suit every client.
    `set` is the `environment/name` that it is about.
    """

    def __init__(
        self,
        code: Code,
        detail: str,
        diagnostics: Iterable[Diagnostic] = (),
        members: Mapping[str, object] | None = None,
        reason: Reason | None = None,
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.diagnostics = tuple(diagnostics)
        self.members = members or {}
        self.reason = reason
        self.set: str | None = None


def error(code: DiagnosticCode, summary: str, detail: str = "", variable: str | None = None) -> Diagnostic:
    return Diagnostic(Severity.ERROR, code, summary, detail, variable)


def refusal_of(
    code: Code, diagnostics: Iterable[Diagnostic], members: Mapping[str, object] | None = None
) -> RefusalError:
    """A refusal whose detail tells the first error. A passed limit outranks `code`."""
    diagnostics = tuple(diagnostics)
    if any(diagnostic.code == DiagnosticCode.LIMIT_EXCEEDED for diagnostic in diagnostics):
        code = Code.LIMIT_EXCEEDED
    return RefusalError(code, _summarise(diagnostics), diagnostics, members)


def over_limit(limits: Limits, limit: str, what: str) -> RefusalError:
    """`Limits.exceeded` as a refusal."""
    return refusal_of(Code.LIMIT_EXCEEDED, limits.exceeded(limit, what).diagnostics)


def _summarise(diagnostics: Iterable[Diagnostic]) -> str:
    first, *others = (diagnostic for diagnostic in diagnostics if diagnostic.is_error)
    place = f"{first.range}: " if first.range else ""
    more = f" (and {len(others)} more in diagnostics)" if others else ""
    return f"{place}{first.summary.rstrip('.')}{more}. {first.full_detail}".strip()


@contextmanager
def refusing(code: Code) -> Iterator[None]:
    """Turn the engine's errors into a refusal."""
    try:
        yield
    except DiagnosticError as failure:
        raise refusal_of(code, failure.diagnostics) from None
