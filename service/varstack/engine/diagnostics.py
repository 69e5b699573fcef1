"""Problems as data: what is wrong, where it stands and where the value came from."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from varstack.engine.codes import DiagnosticCode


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
    OUTPUT = "output"


class Tier(StrEnum):
    """Where a set stands among the sources of a request, lowest first."""

    FALLBACK = "fallback"
    AUTOMATIC = "automatic"
    NORMAL = "normal"
    ENFORCED = "enforced"


@dataclass(frozen=True, slots=True)
class Source:
    """Where a value came from.

    `name` is the set, the file or the environment variable. `argument` counts a request's `args`
    from 1. The fields from `environment` on are for sets alone: `file` is where a repository keeps the entry,
    and `identity` is the same for an entry and its copies. An entry that is an expression has the names that
    it `reads`, and unless it is sensitive its text as `expr`. For an output, `name` is the module.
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
    file: str | None = None
    expires_at: datetime | None = None
    identity: str | None = None
    expr: str | None = None
    reads: tuple[str, ...] | None = None
    run: str | None = None


@dataclass(frozen=True, slots=True)
class DeclaredAs:
    """Where a variable is declared, and its type if it has one."""

    range: Range
    type: str | None = None

    def __str__(self) -> str:
        return f"It is declared at {self.range}{f' as {self.type}' if self.type else ''}."


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One problem. No field may quote a concealed value, a key inside one, or unparsed input.

    `suggestion` is the name that was probably meant. `address` is for what lies in a child module or
    feeds one, such as `module.db["eu"].var.size`. `inputs` are then the root variables that feed it, and
    `input_sources` say where each that has a value got it. `rule` names one of a company's own rules, and
    `range` is then in that rule's file.
    """

    severity: Severity
    code: DiagnosticCode
    summary: str
    detail: str = ""
    variable: str | None = None
    path: str | None = None
    source: Source | None = None
    range: Range | None = None
    suggestion: str | None = None
    declaration: DeclaredAs | None = None
    address: str | None = None
    inputs: tuple[str, ...] = ()
    input_sources: tuple[tuple[str, Source], ...] = ()
    rule: str | None = None

    @property
    def full_detail(self) -> str:
        """The detail with the suggestion and the declaration as sentences, for where there is only text."""
        suggestion = self.suggestion and f'Did you mean "{self.suggestion}"?'
        return " ".join(str(part) for part in (suggestion, self.detail, self.declaration) if part)

    @property
    def is_error(self) -> bool:
        return self.severity is Severity.ERROR


class DiagnosticError(Exception):
    """Raised where work cannot go on. It carries at least one error."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(diagnostics[0].summary)
        self.diagnostics = diagnostics
