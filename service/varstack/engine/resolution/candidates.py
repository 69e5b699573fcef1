"""One source's value for one variable: read, converted and concealed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DeclaredAs, Diagnostic, DiagnosticError, Range, Severity, Source
from varstack.engine.module.constants import find_unservable, too_deep
from varstack.engine.module.declarations import Declaration, declared_as
from varstack.engine.resolution.content import parses_raw_text, read_content
from varstack.engine.resolution.inputs import Assignment, FileContent, RawContent
from varstack.engine.resolution.report import Candidate
from varstack.engine.values.conversion import Conversion, convert_and_report
from varstack.engine.values.defaults import apply_defaults
from varstack.engine.values.marks import Marks
from varstack.engine.values.mismatch import DroppedAttribute, Mismatch
from varstack.engine.values.types import DYNAMIC
from varstack.engine.values.value import Value
from varstack.lazy import cached_property


@dataclass
class Target:
    """A variable as one resolution sees it. `marks` are its own, and concealment if a source asks."""

    declaration: Declaration
    marks: Marks
    budget: Budget

    @cached_property
    def declared(self) -> DeclaredAs:
        """Where the variable is declared, and its type.

        It is worked out on demand, since a long type is slow to spell.
        """
        return declared_as(self.declaration)

    def unknown(self) -> Value:
        return self.declaration.unknown().with_marks(self.marks)

    def read(self, assignment: Assignment) -> Value:
        """The value as it is given, unmarked. Raises DiagnosticError."""
        return read_content(assignment.content, self.declaration, self.budget)

    def offer(self, assignment: Assignment) -> Candidate:
        try:
            return self.convert(self.read(assignment), assignment)
        except DiagnosticError as error:
            return self.unreadable(error.diagnostics, assignment)
        except RecursionError:
            return self.unreadable(too_deep(self.budget.limits).diagnostics, assignment)

    def convert(self, given: Value, assignment: Assignment) -> Candidate:
        """Convert the given value to the variable's type. Raises LimitError."""
        if not given.is_known and given.type is DYNAMIC:
            return Candidate(assignment.source, self.unknown(), assignment)
        declaration, value = self.declaration, given.with_marks(self.marks)
        filled = (
            apply_defaults(value, declaration.type_defaults, self.budget)
            if declaration.type_defaults
            else value
        )
        conversion = convert_and_report(filled, declaration.type, self.budget)
        value = (conversion.value or value).with_marks(self.marks)
        if not given.is_wholly_known:
            # What is known of it has been held to the type. Its rules wait for the rest.
            value = self.unknown()
        elif problem := find_unservable(value, self.budget):
            return self.unreadable([problem], assignment)
        return Candidate(assignment.source, value, assignment, self._problems(conversion, assignment))

    def unreadable(self, errors: Iterable[Diagnostic], assignment: Assignment) -> Candidate:
        name, source, hint = self.declaration.name, assignment.source, ""
        if isinstance(assignment.content, RawContent) and parses_raw_text(self.declaration):
            hint = " Text for this variable is read as an HCL expression."
        problems = (
            replace(
                error,
                detail=(error.detail + hint).strip(),
                declaration=self.declared if hint else None,
                variable=name,
                source=source,
                range=error.range or self.place(assignment),
            )
            for error in errors
        )
        return Candidate(source, self.unknown(), assignment, tuple(problems))

    def place(self, assignment: Assignment) -> Range:
        """Where the value is written if that is in a file, and else where the variable is declared."""
        content = assignment.content
        return content.expression.range if isinstance(content, FileContent) else self.declaration.range

    def _problems(self, conversion: Conversion, assignment: Assignment) -> tuple[Diagnostic, ...]:
        if not conversion.mismatches and not conversion.dropped:
            return ()
        name, declared = self.declaration.name, self.declared
        source, where = assignment.source, self.place(assignment)
        return (
            *(_mismatch(name, mismatch, declared, source, where) for mismatch in conversion.mismatches),
            *(_dropped(name, attribute, declared, source, where) for attribute in conversion.dropped),
        )


def _mismatch(
    name: str, mismatch: Mismatch, declared: DeclaredAs, source: Source, where: Range
) -> Diagnostic:
    path = name + mismatch.path
    return Diagnostic(
        Severity.ERROR,
        DiagnosticCode.TYPE_MISMATCH,
        mismatch.describe(name),
        "",
        name,
        path,
        source,
        where,
        None,
        declared,
    )


def _dropped(
    name: str, dropped: DroppedAttribute, declared: DeclaredAs, source: Source, where: Range
) -> Diagnostic:
    path = name + dropped.path
    summary = f"{path} is dropped, because the type has no such attribute"
    advice = "" if dropped.nearest else "Remove it, or add it to the type."
    return Diagnostic(
        Severity.WARNING,
        DiagnosticCode.DROPPED_ATTRIBUTE,
        summary,
        advice,
        name,
        path,
        source,
        where,
        dropped.nearest,
        declared,
    )
