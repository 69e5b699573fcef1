"""Problems as data: what is wrong, where it stands and where the value came from."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"


@dataclass(frozen=True, slots=True)
class Range:
    """A span of a file. Lines and columns count code points from 1, and the end is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class SourceKind(StrEnum):
    DEFAULT = "default"
    SET = "set"
    ENV = "env"
    FILE = "file"
    VAR = "var"
    VALUES = "values"


class Tier(StrEnum):
    """Where a set stands among the sources of a request, lowest first."""

    FALLBACK = "fallback"
    NORMAL = "normal"
    ENFORCED = "enforced"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a value came from.

    `name` is the set, the file or the environment variable. `argument` counts a request's `args`
    from 1. The fields from `environment` on are for sets alone.
    """

    kind: SourceKind
    name: str | None = None
    line: int | None = None
    argument: int | None = None
    environment: str | None = None
    tier: Tier | None = None
    rank: int | None = None
    revision: int | None = None
    actor: str | None = None
    at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One problem. No field may quote a concealed value, a key inside one, or unparsed input."""

    severity: Severity
    code: str
    summary: str
    detail: str = ""
    variable: str | None = None
    path: str | None = None
    source: Source | None = None
    range: Range | None = None

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR


class DiagnosticError(Exception):
    """Raised where work cannot go on. It carries at least one error."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(diagnostics[0].summary)
        self.diagnostics = diagnostics
