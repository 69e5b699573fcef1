"""Which lints a repository has turned off, everywhere or at one line."""

import msgspec

from varstack.engine.codes import DiagnosticCode

LINT_CODES = (
    DiagnosticCode.MALFORMED_CIDR,
    DiagnosticCode.OVERLAPPING_SUBNETS,
    DiagnosticCode.OTHER_ENVIRONMENT,
    DiagnosticCode.COPIED_VALUE,
    DiagnosticCode.UNSET_HERE,
    DiagnosticCode.SECRET_IN_FILE,
)


class Silence(msgspec.Struct, frozen=True, omit_defaults=True):
    """A `varstack:ignore` comment. It covers a `path` in a `file` of values, or a `module`'s declaration."""

    code: str
    path: str
    file: str | None = None
    module: str | None = None


class LintSettings(msgspec.Struct, frozen=True):
    """The codes that a repository ignores everywhere, and its comments that silence one place."""

    ignore: tuple[str, ...] = ()
    silenced: tuple[Silence, ...] = ()
