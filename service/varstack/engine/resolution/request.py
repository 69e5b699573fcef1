"""A request's inputs as assignments, in the order that Terraform reads them."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Severity, Source, SourceKind
from varstack.engine.limits import LimitError
from varstack.engine.resolution.inputs import Assignment, FileContent, Inputs, JsonContent, RawContent, Var
from varstack.engine.resolution.tfvars import parse_tfvars
from varstack.engine.syntax.tree import Attribute
from varstack.engine.values.mismatch import quote

_ENV_PREFIX = "TF_VAR_"
_FIRST_FILES = ("terraform.tfvars", "terraform.tfvars.json")
_AUTO_SUFFIXES = (".auto.tfvars", ".auto.tfvars.json")
_STEPS_PER_INPUT = 25
_FROM_VALUES = Source(SourceKind.VALUES)


@dataclass(slots=True, repr=False)
class RequestAssignments:
    """A request's assignments, each list lowest first.

    `problems` are those of inputs that give no assignment.
    """

    env_vars: list[Assignment] = field(default_factory=list)
    files: list[Assignment] = field(default_factory=list)
    args: list[Assignment] = field(default_factory=list)
    values: list[Assignment] = field(default_factory=list)
    problems: list[Diagnostic] = field(default_factory=list)


def read_request(inputs: Inputs, budget: Budget) -> RequestAssignments:
    request = RequestAssignments()
    if not inputs:
        return request
    try:
        budget.charge_steps(
            _STEPS_PER_INPUT * sum(map(len, (inputs.env_vars, inputs.files, inputs.args, inputs.values)))
        )
    except LimitError as error:
        return RequestAssignments(problems=list(error.diagnostics))
    request.env_vars += [
        Assignment(name.removeprefix(_ENV_PREFIX), RawContent(text), Source(SourceKind.ENV, name))
        for name, text in inputs.env_vars.items()
        if name.startswith(_ENV_PREFIX)
    ]
    files = _Files(inputs.files, budget, request.problems)
    for name in files.automatic():
        request.files += files.assignments(name, None)
    for argument, given in enumerate(inputs.args, 1):
        if isinstance(given, Var):
            request.args += _read_var(given.text, Source(SourceKind.VAR, argument=argument), request.problems)
        else:
            request.args += files.assignments(posixpath.normpath(given.name), argument)
    request.values += [
        Assignment(name, JsonContent(data), _FROM_VALUES) for name, data in inputs.values.items()
    ]
    files.note_unread()
    return request


def loading_order(name: str) -> tuple[bool, str]:
    """A key that sorts the names of the files that Terraform loads unasked, lowest first."""
    return name.endswith(_AUTO_SUFFIXES), name


def _read_var(text: str, source: Source, problems: list[Diagnostic]) -> list[Assignment]:
    name, equals, value = text.partition("=")
    if equals and not name.endswith(" "):
        return [Assignment(name, RawContent(value), source)]
    summary = 'a -var has a space before its "="' if equals else 'a -var has no "="'
    problems.append(
        Diagnostic(
            Severity.ERROR, DiagnosticCode.INVALID_VAR, summary, "Write it as name=value.", source=source
        )
    )
    return []


class _Files:
    """The request's files. Each is parsed when it is first read, and only then."""

    def __init__(self, texts: Mapping[str, str], budget: Budget, problems: list[Diagnostic]) -> None:
        self._texts = {posixpath.normpath(name): text for name, text in texts.items()}
        self._budget = budget
        self._problems = problems
        self._parsed: dict[str, Mapping[str, Attribute]] = {}

    def automatic(self) -> list[str]:
        names = (name for name in self._texts if name in _FIRST_FILES or name.endswith(_AUTO_SUFFIXES))
        return sorted((name for name in names if "/" not in name), key=loading_order)

    def assignments(self, name: str, argument: int | None) -> list[Assignment]:
        source = Source(SourceKind.FILE, name, argument=argument)
        try:
            attributes = self._parse(name)
            self._budget.charge_steps(_STEPS_PER_INPUT * len(attributes))
        except DiagnosticError as error:
            self._problems += [replace(diagnostic, source=source) for diagnostic in error.diagnostics]
            return []
        return [
            Assignment(
                attribute.name,
                FileContent(attribute.expression),
                Source(SourceKind.FILE, name, attribute.range.line, argument),
            )
            for attribute in attributes.values()
        ]

    def _parse(self, name: str) -> Mapping[str, Attribute]:
        if name not in self._texts:
            summary, detail = f"the var file {quote(name)} was not sent", "Add it to the request's files."
            raise DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.MISSING_FILE, summary, detail))
        if name not in self._parsed:
            # If it is broken, that is reported once however often it is named.
            self._parsed[name] = {}
            self._parsed[name] = parse_tfvars(name, self._texts[name], self._budget)
        return self._parsed[name]

    def note_unread(self) -> None:
        detail = "Only terraform.tfvars and *.auto.tfvars are read unasked. Name it in a var_file argument."
        self._problems += [
            Diagnostic(
                Severity.INFO,
                DiagnosticCode.UNREAD_FILE,
                f"the file {quote(name)} was sent but not read",
                detail,
            )
            for name in self._texts
            if name not in self._parsed
        ]
