"""The rules between a parent and a child that hold whatever the values are."""

from collections.abc import Iterator

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DeclaredAs, Diagnostic, Range, Severity
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Local, ModuleCall, Output
from varstack.engine.module.drafts import references_of
from varstack.engine.module.folder import Folder
from varstack.engine.module.references import PROGRAM_NAMES
from varstack.engine.module.static_module import StaticModule
from varstack.engine.suggestions import nearest
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import Reference, references

_MOST_SUGGESTIONS = 5


def argument_errors(
    parent: StaticModule, call: ModuleCall, child: StaticModule, dialect: Dialect
) -> Iterator[Diagnostic]:
    """The errors of a call's arguments: those that the child lacks or needs, and const ones that aren't
    constant.
    """
    given, variables = parent.folder.arguments[call.name], child.folder.variables
    unexpected = [argument for name, argument in given.items() if name not in variables]
    for count, argument in enumerate(unexpected):
        yield Diagnostic(
            Severity.ERROR,
            DiagnosticCode.UNEXPECTED_ARGUMENT,
            f'{child.address()} has no variable "{argument.name}"',
            "Remove the argument, or declare the variable in the child.",
            range=parent.place(argument.range),
            suggestion=nearest(argument.name, variables) if count < _MOST_SUGGESTIONS else None,
            address=child.address(),
        )
    for name, variable in variables.items():
        if variable.required and name not in given:
            yield Diagnostic(
                Severity.ERROR,
                DiagnosticCode.MISSING_ARGUMENT,
                f'{child.address()} requires the argument "{name}"',
                "Add it to the module block.",
                range=parent.place(call.range),
                declaration=DeclaredAs(child.place(variable.range)),
                address=child.address("var", name),
            )
        elif variable.const and name in given:
            subject = f"the const variable {child.address('var', name)}"
            yield from map(
                parent.placed, not_constant(given[name].expression, subject, parent.folder, dialect)
            )


def not_constant(
    expression: tree.Expression, subject: str, folder: Folder, dialect: Dialect
) -> Iterator[Diagnostic]:
    """An error if the expression can't be known at `init`. OpenTofu knows every variable by then."""
    for reference in _certain_references(expression, folder):
        variable = folder.variables.get(reference.names[1]) if reference.root == "var" else None
        is_early = variable and (not variable.sensitive if dialect is Dialect.OPENTOFU else variable.const)
        if is_early or reference.root in ("path", *PROGRAM_NAMES):
            continue
        summary = f"{subject} cannot read {'.'.join(reference.names[:2])}"
        detail = "It is needed at init, when only const variables and locals made of them are known."
        if dialect is Dialect.OPENTOFU:
            detail = "It is needed at init, and may read only locals and variables that aren't sensitive."
        elif variable:
            detail += " Add `const = true` to the variable."
        yield _error(DiagnosticCode.INVALID_REFERENCE, summary, detail, reference.range)
        return


def _certain_references(expression: tree.Expression, folder: Folder) -> Iterator[Reference]:
    """The references that leave the expression unknown if they are unknown, here or through a local."""
    pending, seen = [expression], set[str]()
    while pending:
        match current := pending.pop():
            case tree.Template(parts=parts):
                pending += parts
            case tree.TemplateWrap(inner=inner) | tree.Parenthesized(inner=inner):
                pending.append(inner)
            case tree.Traversal(source=tree.Variable(name="local"), steps=(tree.GetAttribute(name=name),)):
                member = folder.members.get(("local", name))
                if member and isinstance(member.definition, Local) and name not in seen:
                    seen.add(name)
                    pending.append(member.definition.expression)
            case tree.Traversal(source=tree.Variable(name=root), steps=(tree.GetAttribute(), *_)):
                if root != "local":
                    yield next(references(current))


def root_errors(definition: object, folder: Folder, dialect: Dialect) -> Iterator[Diagnostic]:
    """The errors of a definition that is allowed only in a child, or only beside a call."""
    if isinstance(definition, Output):
        deprecated = definition.deprecated is not None and dialect is Dialect.TERRAFORM
        used = {"ephemeral": definition.ephemeral, "deprecated": deprecated}
        for argument in filter(used.get, used):
            summary = f'the output "{definition.name}" cannot be {argument} in a root module'
            detail = f'Remove "{argument}", or call this module from another one.'
            yield _error(DiagnosticCode.INVALID_OUTPUT, summary, detail, definition.range)
    # The arguments of a call can have Terraform evaluate a local early.
    elif isinstance(definition, Declaration) and definition.const and not folder.calls:
        summary = f"a rule of the const variable {definition.name} cannot read a local"
        detail = "Terraform checks it before it evaluates any. Write the local's expression in the rule."
        for reference in references_of(definition):
            if reference.root == "local":
                code = DiagnosticCode.INVALID_REFERENCE
                yield Diagnostic(
                    Severity.ERROR, code, summary, detail, definition.name, range=reference.range
                )


def _error(code: DiagnosticCode, summary: str, detail: str, where: Range) -> Diagnostic:
    return Diagnostic(Severity.ERROR, code, summary, detail, range=where)
