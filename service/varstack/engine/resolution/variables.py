"""One variable's final value from its assignments. Validation comes later, once all have theirs."""

from collections.abc import Sequence
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, SourceKind
from varstack.engine.module.declarations import Declaration, declared_as
from varstack.engine.resolution.candidates import Target
from varstack.engine.resolution.inputs import (
    Assignment,
    ComputedContent,
    EphemeralMode,
    ExprContent,
    Options,
    PatchContent,
    Withheld,
)
from varstack.engine.resolution.merging import Merged, merge
from varstack.engine.resolution.patching import patch
from varstack.engine.resolution.report import Candidate, ResolvedVariable
from varstack.engine.values.marks import CONCEALMENT
from varstack.engine.values.value import Value


def is_left_out(declaration: Declaration, mode: EphemeralMode) -> bool:
    """Whether the mode leaves it to the pipeline to give Terraform this variable."""
    return mode is (EphemeralMode.OMIT if declaration.ephemeral else EphemeralMode.ONLY)


def resolve_unassigned(declaration: Declaration, options: Options) -> ResolvedVariable:
    default, source = declaration.default, declaration.default_source
    if default and source:
        return ResolvedVariable(declaration, default, (Candidate(source, default),))
    excused = declaration.name in options.supplied or is_left_out(declaration, options.ephemeral)
    missing = () if excused else (_missing(declaration),)
    return ResolvedVariable(declaration, declaration.unknown(), (), 0, {}, missing)


def resolve_variable(
    declaration: Declaration,
    assignments: Sequence[Assignment],
    earlier: ResolvedVariable | None,
    options: Options,
    budget: Budget,
) -> ResolvedVariable:
    """`assignments` are lowest first. The candidates of `earlier` are reused where they still hold."""
    assignments, problems = _without_stored_ephemerals(declaration, assignments)
    if not assignments:
        unset = resolve_unassigned(declaration, options)
        diagnostics = (*problems, *unset.diagnostics)
        return ResolvedVariable(declaration, unset.value, unset.stack, unset.contributors, {}, diagnostics)
    secret = any(
        assignment.sensitive or assignment.by_reference or isinstance(assignment.content, Withheld)
        for assignment in assignments
    )
    target = Target(declaration, declaration.marks | CONCEALMENT if secret else declaration.marks, budget)
    stack = _stack(target, assignments, earlier, options)
    winner = assignments[-1]
    outcome, contributors, key_sources = _outcome(target, stack)
    value, own = _final_value(target, outcome, winner)
    problems += own
    # The faults of a value that loses are harmless, but a limit holds for every value.
    problems += [
        problem
        for loser in stack[contributors:]
        for problem in loser.problems
        if problem.code == DiagnosticCode.LIMIT_EXCEEDED
    ]
    return ResolvedVariable(declaration, value, stack, contributors, key_sources, tuple(problems))


def _without_stored_ephemerals(
    declaration: Declaration, assignments: Sequence[Assignment]
) -> tuple[Sequence[Assignment], list[Diagnostic]]:
    if not declaration.ephemeral:
        return assignments, []
    usable, problems = [], []
    for assignment in assignments:
        if assignment.source.kind is SourceKind.SET and not _is_indirect(assignment):
            problems.append(_stored_ephemeral(declaration, assignment, wins=assignment is assignments[-1]))
        else:
            usable.append(assignment)
    return usable, problems[::-1]


def _is_indirect(assignment: Assignment) -> bool:
    """Whether the set holds only the way to a value: an address, or an expression that reads one."""
    is_expression = isinstance(assignment.content, ExprContent | ComputedContent)
    return assignment.by_reference or (is_expression and bool(assignment.source.reads))


def _stack(
    target: Target, assignments: Sequence[Assignment], earlier: ResolvedVariable | None, options: Options
) -> tuple[Candidate, ...]:
    reusable = (
        {
            candidate.assignment: candidate
            for candidate in earlier.stack
            if candidate.value.marks == target.marks
        }
        if earlier
        else {}
    )
    stack = [
        reusable.get(assignment) or target.offer(assignment)
        for assignment in reversed(assignments)
        if not isinstance(assignment.content, PatchContent)
    ]
    default, source = target.declaration.default, target.declaration.default_source
    if default and source:
        stack.append(reusable.get(None) or Candidate(source, default.with_marks(target.marks)))
    for lower, assignment in enumerate(assignments):
        if isinstance(assignment.content, PatchContent):
            place = len(stack) - lower - bool(default and source)
            beneath, problems = _beneath(target, stack[place:], options)
            patched = patch(target, assignment, assignment.content.edits, beneath)
            stack.insert(place, replace(patched, problems=(*problems, *patched.problems)))
    return tuple(stack)


def _outcome(target: Target, stack: Sequence[Candidate]) -> Merged:
    """What the top of the stack makes, how many candidates make it, and the source of each merged leaf."""
    winner = stack[0].assignment
    outcome, count, key_sources = (
        merge(target, winner, stack) if winner and winner.merge else (stack[0], 1, {})
    )
    lowest = stack[count - 1].assignment
    if lowest and isinstance(lowest.content, PatchContent) and count < len(stack):
        count += _outcome(target, stack[count:])[1]
    return outcome, count, key_sources


def _beneath(
    target: Target, stack: Sequence[Candidate], options: Options
) -> tuple[Value, Sequence[Diagnostic]]:
    """The final value that a patch lies over, and the problems of that value."""
    if not stack:
        return target.unknown(), resolve_unassigned(target.declaration, options).diagnostics
    outcome, winner = _outcome(target, stack)[0], stack[0].assignment
    if winner is None:
        return outcome.value, ()
    value, problems = _final_value(target, outcome, winner)
    return value, [problem for problem in problems if problem.code is not DiagnosticCode.DEPRECATED]


def _final_value(target: Target, outcome: Candidate, winner: Assignment) -> tuple[Value, list[Diagnostic]]:
    declaration, value, problems = target.declaration, outcome.value, list(outcome.problems)
    name = declaration.name
    if declaration.deprecated is not None and (declaration.null_is_deprecated or not value.is_null):
        summary, detail = f"{name} is deprecated, but is given a value", declaration.deprecated
        problems.append(_about(target, winner, Severity.WARNING, DiagnosticCode.DEPRECATED, summary, detail))
    if any(problem.is_error for problem in problems):
        return target.unknown(), problems
    if not value.is_null or declaration.nullable:
        return value, problems
    if declaration.default_for_null:
        return declaration.default_for_null.with_marks(target.marks), problems
    summary = f"{name} is null, but is not nullable and has no default"
    null = _about(
        target, winner, Severity.ERROR, DiagnosticCode.NULL_NOT_ALLOWED, summary, "Give it a value."
    )
    return target.unknown(), [*problems, replace(null, declaration=target.declared)]


def _about(
    target: Target, winner: Assignment, severity: Severity, code: DiagnosticCode, summary: str, detail: str
) -> Diagnostic:
    name = target.declaration.name
    return Diagnostic(severity, code, summary, detail, name, source=winner.source, range=target.place(winner))


def _missing(declaration: Declaration) -> Diagnostic:
    name = declaration.name
    how = (
        "Send it with the request, or store a secret_ref"
        if declaration.ephemeral
        else "Store it in a set, unless the pipeline or Terragrunt is to send it with the request"
    )
    return Diagnostic(
        Severity.ERROR,
        DiagnosticCode.MISSING_REQUIRED,
        f"{name} is required, but nothing gives it a value",
        f"{how}.",
        name,
        range=declaration.range,
        declaration=declared_as(declaration),
    )


def _stored_ephemeral(declaration: Declaration, assignment: Assignment, *, wins: bool) -> Diagnostic:
    return Diagnostic(
        Severity.ERROR if wins else Severity.WARNING,
        DiagnosticCode.EPHEMERAL_VALUE_STORED,
        f"{declaration.name} is ephemeral, but a set stores a value for it",
        "That value is never served. Purge it, and send one with each request or store a secret_ref.",
        declaration.name,
        source=assignment.source,
        range=declaration.range,
    )
