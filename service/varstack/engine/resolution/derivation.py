"""Evaluating the stored expressions, each after the variables that it reads."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity, SourceKind
from varstack.engine.expressions import ValueExpression
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import (
    VALUE_TEXT,
    Assignment,
    ComputedContent,
    ExprContent,
    ExpressionScope,
    Options,
    OutputValue,
)
from varstack.engine.resolution.report import Derivation, ResolvedVariable, Upstream
from varstack.engine.resolution.variables import resolve_variable
from varstack.engine.suggestions import nearest
from varstack.engine.values.types import DYNAMIC
from varstack.engine.values.value import UNKNOWN, Value

_NOWHERE = Range(VALUE_TEXT, 1, 1, 1, 1)
_MOST_SUGGESTIONS = 20
_STEPS_PER_EXPRESSION = 30


class Deriver:
    """Resolves the variables that have expressions, and all that those read, for one resolution.

    `declared` has the assignments of the module's variables. Of the `undeclared` ones, only a set's count.
    """

    def __init__(
        self,
        module: Module,
        declared: Mapping[str, Sequence[Assignment]],
        undeclared: Iterable[Assignment],
        scope: ExpressionScope,
        options: Options,
        budget: Budget,
    ) -> None:
        self._module, self._scope, self._options, self._budget = module, scope, options, budget
        self._declared = declared
        self._undeclared: dict[str, list[Assignment]] = {}
        for assignment in undeclared:
            if assignment.source.kind is SourceKind.SET:
                self._undeclared.setdefault(assignment.name, []).append(assignment)
        self._done: dict[str, Derivation] = {}
        self._suggestions_left = _MOST_SUGGESTIONS

    def derive(self, earlier: Mapping[str, Derivation]) -> dict[str, Derivation]:
        """Each such variable by name. One of `earlier` is kept where nothing that it reads has changed."""
        part = self._options.part
        roots = [
            name
            for name, assignments in self._declared.items()
            if assignments[-1].builds_on_lower or isinstance(assignments[-1].content, ExprContent)
            if (part is None or name in part.variables) and self._expressions(name)
        ]
        for root in sorted(roots):
            if root not in self._done:
                self._visit(root, earlier)
        return self._done

    def _visit(self, root: str, earlier: Mapping[str, Derivation]) -> None:
        """A depth-first walk. It doesn't recurse, since a chain may be far longer than its limit."""
        path = {root: iter(self._names_read(root))}
        cycles: dict[str, Diagnostic] = {}
        while path:
            name = next(reversed(path))
            read = next(path[name], None)
            if read is None:
                del path[name]
                self._done[name] = self._derivation(name, cycles.get(name), earlier.get(name))
            elif read in path:
                if not cycles:
                    cycles[name] = _cycle_error([*path][[*path].index(read) :])
            elif read not in self._done and (read in self._module.variables or read in self._undeclared):
                path[read] = iter(self._names_read(read))

    def _assignments(self, name: str) -> Sequence[Assignment]:
        return self._declared.get(name) or self._undeclared.get(name, ())

    def _expressions(self, name: str) -> dict[Assignment, ExprContent]:
        """The expressions among the winner and all that it may build on."""
        expressions = {}
        for assignment in reversed(self._assignments(name)):
            if isinstance(assignment.content, ExprContent):
                expressions[assignment] = assignment.content
            if not assignment.builds_on_lower:
                break
        return expressions

    def _names_read(self, name: str) -> list[str]:
        return [read for content in self._expressions(name).values() for read in content.expression.variables]

    def _derivation(self, name: str, cycle: Diagnostic | None, earlier: Derivation | None) -> Derivation:
        assignments, expressions = self._assignments(name), self._expressions(name)
        parsed = [content.expression for content in expressions.values()]
        read = [self._variable(other) for expression in parsed for other in expression.variables]
        outputs = [self._scope.outputs[output] for expression in parsed for output in expression.outputs]
        environment = self._scope.environment if any(one.reads_environment for one in parsed) else None
        inputs = (environment, *read, *outputs)
        if earlier and None not in read and (earlier.assignments, earlier.inputs) == (assignments, inputs):
            return earlier
        declaration = self._module.variables.get(name) or Declaration(name, DYNAMIC, _NOWHERE, typed=False)
        errors = [cycle] if cycle else []
        try:
            upstream = (
                self._upstream(list(filter(None, read)), outputs, environment) if parsed else Upstream()
            )
            errors += self._ephemeral_errors(declaration, upstream)
        except DiagnosticError as error:
            upstream, errors = Upstream(), [*errors, *error.diagnostics]
        computed = [
            self._computed(assignment, expressions[assignment], errors)
            if assignment in expressions
            else assignment
            for assignment in assignments
        ]
        variable = resolve_variable(declaration, computed, None, self._options, self._budget)
        if parsed:
            notes = [
                *self._notes(name, expressions),
                *self._exposure(variable, [*filter(None, read), *outputs]),
            ]
            variable = replace(variable, upstream=upstream, diagnostics=(*variable.diagnostics, *notes))
        return Derivation(variable, assignments, inputs)

    def _variable(self, name: str) -> ResolvedVariable | None:
        """None for a name that nothing gives, and for one that is still waiting in a cycle."""
        derivation = self._done.get(name)
        return derivation.variable if derivation else None

    def _upstream(
        self, read: Sequence[ResolvedVariable], outputs: Sequence[OutputValue], environment: str | None
    ) -> Upstream:
        """Raises LimitError."""
        above, limits = [variable.upstream for variable in read], self._budget.limits
        self._budget.charge_steps(_STEPS_PER_EXPRESSION)
        self._budget.charge_references(sum(1 + len(one.variables) + len(one.outputs) for one in above))
        depth = 1 + max((one.depth for one in above), default=0)
        if depth > limits.nesting:
            raise limits.exceeded("nesting", "too many expressions read each other in a chain")
        return Upstream(
            frozenset(read).union(*(one.variables for one in above)),
            frozenset(outputs).union(*(one.outputs for one in above)),
            environment or next((one.environment for one in above if one.environment), None),
            depth,
        )

    def _ephemeral_errors(self, declaration: Declaration, upstream: Upstream) -> list[Diagnostic]:
        if declaration.ephemeral or declaration.name not in self._module.variables:
            return []
        names = [read.declaration.name for read in upstream.variables if read.declaration.ephemeral]
        if not names:
            return []
        summary = f"{declaration.name} is not ephemeral, but is computed from the ephemeral var.{min(names)}"
        detail = "Terraform would save it in the plan. Declare it ephemeral too, or compute it in the module."
        return [Diagnostic(Severity.ERROR, DiagnosticCode.EPHEMERAL_NOT_ALLOWED, summary, detail)]

    def _computed(self, assignment: Assignment, content: ExprContent, errors: list[Diagnostic]) -> Assignment:
        """The assignment with its expression's result. That is as secret as all that it could have read."""
        expression, value = content.expression, UNKNOWN
        variables = {name: self._value(name) for name in expression.variables}
        outputs = {name: self._scope.outputs[name].value for name in expression.outputs}
        errors = [*errors, *self._reference_errors(assignment.name, expression)]
        if not errors:
            try:
                value = expression.evaluate(
                    self._budget,
                    variables,
                    self._scope.environment,
                    outputs,
                    self._module.dialect,
                    is_secret=assignment.sensitive,
                )
            except DiagnosticError as error:
                errors = [_about(assignment.name, problem) for problem in error.diagnostics]
        is_secret = any(one.concealed for one in (value, *variables.values(), *outputs.values()))
        return replace(
            assignment,
            content=ComputedContent(content.text, value.deeply_unmarked(), tuple(errors)),
            sensitive=assignment.sensitive or is_secret,
        )

    def _value(self, name: str) -> Value:
        if (variable := self._variable(name)) is None:
            return UNKNOWN
        is_awaited = name in self._options.supplied and not variable.is_assigned
        return variable.declaration.unknown() if is_awaited else variable.value

    def _reference_errors(self, name: str, expression: ValueExpression) -> Iterator[Diagnostic]:
        for read in expression.variables:
            if read not in self._module.variables and read not in self._undeclared:
                self._suggestions_left -= 1
                known = [*self._module.variables, *self._undeclared] if self._suggestions_left >= 0 else []
                yield Diagnostic(
                    Severity.ERROR,
                    DiagnosticCode.UNDECLARED_REFERENCE,
                    f"{name} reads var.{read}, which {self._options.module_name} doesn't declare",
                    "No set that applies to the module holds that name either.",
                    suggestion=nearest(read, (other for other in known if other != name)),
                )
        yield from (problem for problem in self._output_problems(name, expression) if problem.is_error)

    def _notes(self, name: str, expressions: Mapping[Assignment, ExprContent]) -> Iterator[Diagnostic]:
        for assignment, content in expressions.items():
            for problem in self._output_problems(name, content.expression):
                if not problem.is_error:
                    yield replace(problem, variable=name, source=assignment.source)

    def _exposure(
        self, variable: ResolvedVariable, read: Sequence[ResolvedVariable | OutputValue]
    ) -> Iterator[Diagnostic]:
        name = variable.declaration.name
        if (
            name in self._module.variables
            and not variable.declaration.concealed
            and any(one.value.concealed for one in read)
        ):
            summary = f"{name} is computed from a secret, but is not declared sensitive"
            detail = "Terraform prints its value in a plan. Give the variable `sensitive = true`."
            yield Diagnostic(
                Severity.WARNING, DiagnosticCode.SECRET_EXPOSED, summary, detail, name, source=variable.source
            )

    def _output_problems(self, name: str, expression: ValueExpression) -> Iterator[Diagnostic]:
        for output in expression.outputs:
            if problem := self._scope.outputs[output].problem:
                yield replace(problem, summary=f"{name} reads {output}, but {problem.summary}")


def _about(name: str, problem: Diagnostic) -> Diagnostic:
    if problem.code is DiagnosticCode.LIMIT_EXCEEDED:
        return problem
    return replace(problem, summary=f"the expression of {name} fails: {problem.summary}")


def _cycle_error(names: Sequence[str]) -> Diagnostic:
    path = " -> ".join(f"var.{name}" for name in (*names, names[0]))
    detail = "Give one of them a value that doesn't read the others. To add to a map, use merge on the entry."
    return Diagnostic(Severity.ERROR, DiagnosticCode.CYCLE, f"the expressions form a cycle: {path}", detail)
