"""What a resolution is given: stored assignments, a request's own inputs, and options."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from varstack.engine.budget import Budget
from varstack.engine.diagnostics import Diagnostic, Source
from varstack.engine.expressions import OutputName, ValueExpression, read_expression
from varstack.engine.limits import DEFAULT_LIMITS, NO_LIMITS, Limits
from varstack.engine.module.parts import Part
from varstack.engine.syntax.tree import Expression
from varstack.engine.values.json import Json
from varstack.engine.values.value import Value
from varstack.lazy import cached_property

# The file that a range names when the place is inside a value's own text.
VALUE_TEXT = "<value>"


@dataclass(frozen=True, slots=True)
class JsonContent:
    """A value as a `.tfvars.json` file gives it."""

    data: Json = field(repr=False)


@dataclass(frozen=True, slots=True)
class HclContent:
    """An expression, as right of `=` in a `.tfvars` file."""

    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class RawContent:
    """Text that is read by the declared type, as `TF_VAR_` is."""

    text: str = field(repr=False)


@dataclass(frozen=True)
class ExprContent:
    """An expression over other final values, the environment's name and other modules' outputs."""

    text: str = field(repr=False)

    @cached_property
    def expression(self) -> ValueExpression:
        """The parsed text, which must have passed `check_content`. It holds even if a limit is lowered."""
        return read_expression(self.text, VALUE_TEXT, Budget(NO_LIMITS))


@dataclass(frozen=True, slots=True)
class ComputedContent:
    """What an expression gave in one resolution: a value with no marks, or errors."""

    text: str = field(repr=False)
    value: Value = field(repr=False)
    errors: tuple[Diagnostic, ...] = ()


class PatchOperation(StrEnum):
    ADD = auto()
    REPLACE = auto()
    REMOVE = auto()


@dataclass(frozen=True, slots=True)
class Edit:
    """One step of RFC 6902. `path` has the keys and indexes as text, and a removal has no `data`."""

    operation: PatchOperation
    path: tuple[str, ...] = field(repr=False)
    data: Json = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class PatchContent:
    """Changes to parts of whatever value is beneath it."""

    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class Withheld:
    """A value that exists but isn't at hand, such as an unread secret: unknown and concealed."""


Content = JsonContent | HclContent | RawContent | ExprContent | PatchContent | Withheld


@dataclass(frozen=True, slots=True)
class FileContent:
    """A value in one of a request's tfvars files, parsed but not yet evaluated."""

    expression: Expression = field(repr=False)


@dataclass(frozen=True, slots=True, eq=False)
class Assignment:
    """One source's value for one name. Equal only to itself, so results can be reused by identity.

    `by_reference` says that only an address is stored, so an ephemeral variable may take the value.
    """

    name: str
    content: Content | FileContent | ComputedContent
    source: Source
    sensitive: bool = False
    merge: bool = False
    by_reference: bool = False

    @property
    def builds_on_lower(self) -> bool:
        return self.merge or isinstance(self.content, PatchContent)


@dataclass(frozen=True, slots=True)
class OutputValue:
    """Another module's output, as an expression gets it. Two with one `identity` have one value.

    Where it is not published or not declared, `problem` says so and the value is unknown. `environment` is
    the one whose module is meant, if any has it.
    """

    name: OutputName
    identity: str
    value: Value = field(compare=False, repr=False)
    environment: str | None = field(default=None, compare=False)
    source: Source | None = field(default=None, compare=False)
    problem: Diagnostic | None = field(default=None, compare=False)
    is_purged: bool = field(default=False, compare=False)

    @property
    def is_awaited(self) -> bool:
        """Whether it is only not published yet."""
        return self.problem is not None and not self.problem.is_error


@dataclass(frozen=True, slots=True)
class ExpressionScope:
    """What the stored expressions read, apart from variables."""

    environment: str
    outputs: Mapping[OutputName, OutputValue] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Stored:
    """The assignments of the sets that apply, by tier, each lowest first.

    `automatic` came from files that Terraform loads unasked, so they rank among the request's by name.
    `scope` is needed if any of them is an expression.
    """

    fallback: tuple[Assignment, ...] = ()
    normal: tuple[Assignment, ...] = ()
    enforced: tuple[Assignment, ...] = ()
    automatic: tuple[Assignment, ...] = ()
    scope: ExpressionScope | None = None


@dataclass(frozen=True, slots=True)
class Var:
    """A `-var` argument: `name=text`."""

    text: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class VarFile:
    """A `-var-file` argument, naming one of the request's `files`."""

    name: str


@dataclass(frozen=True, slots=True, repr=False)
class Inputs:
    """What a request supplies. None of it may outlive the request."""

    env_vars: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)
    args: tuple[Var | VarFile, ...] = ()
    values: Mapping[str, Json] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.env_vars or self.files or self.args or self.values)


class EphemeralMode(StrEnum):
    OMIT = "omit"
    INCLUDE = "include"
    ONLY = "only"


@dataclass(frozen=True, slots=True)
class Options:
    """How to resolve.

    `preview` adds every local, output and check. `may_reveal` lets `nonsensitive()` lift concealment.
    `module_name` is how messages speak of the module. `steps_spent` are taken off the budget.
    `workspace` is None where it is not known. Without `children`, every module call is unknown.
    Without `validations`, the rules of the root's variables are left to Terraform.
    `supplied` names variables that the pipeline gives: one that nothing here gives a value is not
    missing, and is unknown to every expression, default or not. With a `part`, nothing outside it is
    resolved, and nothing outside it may be assigned.
    """

    ephemeral: EphemeralMode = EphemeralMode.OMIT
    preview: bool = False
    may_reveal: bool = False
    limits: Limits = DEFAULT_LIMITS
    module_name: str = "the module"
    steps_spent: int = 0
    workspace: str | None = "default"
    children: bool = True
    validations: bool = True
    supplied: frozenset[str] = frozenset()
    part: Part | None = None


NO_INPUTS = Inputs()
