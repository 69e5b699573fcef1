"""Where a parent reads a child's deprecated output.

Terraform follows such a value by a mark. Here the text decides, which agrees but for roundabout reads.
"""

from collections.abc import Iterator, Mapping

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.calls import OutputUse
from varstack.engine.module.definitions import Definition, Output, expressions_of
from varstack.engine.module.static_module import StaticModule
from varstack.engine.syntax import tree
from varstack.engine.syntax.walking import children, walk

_CONTAINERS = (tree.TupleExpression, tree.ObjectExpression, tree.Parenthesized, tree.TemplateWrap)


def deprecated_uses(parent: StaticModule, called: Mapping[str, StaticModule]) -> Iterator[Diagnostic]:
    """A warning for each use, except in an output that is deprecated itself."""
    deprecated = {
        name: [output for output in child.folder.outputs.values() if output.deprecated is not None]
        for name, child in called.items()
    }
    if not any(deprecated.values()) or _is_ignored(parent):
        return
    for member in parent.folder.members.values():
        definition = member.definition
        if isinstance(definition, Output) and definition.deprecated is not None:
            continue
        for use in member.outputs_named:
            for output in deprecated.get(use.call, ()):
                if _takes(definition, use, output):
                    address = called[use.call].address("output", output.name)
                    yield Diagnostic(
                        Severity.WARNING,
                        DiagnosticCode.DEPRECATED,
                        f"{address} is deprecated, but is read",
                        output.deprecated or "",
                        range=parent.place(use.range),
                        address=address,
                    )


def _is_ignored(module: StaticModule) -> bool:
    while module.call and module.parent:
        if module.call.ignore_nested_deprecations:
            return True
        module = module.parent
    return False


def _takes(definition: Definition, use: OutputUse, output: Output) -> bool:
    """Whether the definition uses this output.

    Of a whole module, a definition takes what it goes on to name, and an output all that it passes on.
    """
    if use.output is not None:
        return use.output == output.name
    if isinstance(definition, Output) and _passes_on(definition.expression, use):
        return True
    parts = (part for expression in expressions_of(definition) for part in walk(expression))
    return any(_names(part.steps, output.name) for part in parts if isinstance(part, tree.Traversal))


def _passes_on(expression: tree.Expression, use: OutputUse) -> bool:
    if isinstance(expression, _CONTAINERS):
        return any(_passes_on(child, use) for child in children(expression))
    where, start = expression.range, (use.range.line, use.range.column)
    return isinstance(expression, tree.Traversal) and (where.line, where.column) == start


def _names(steps: tuple[tree.Step, ...], name: str) -> bool:
    return any(
        _names(step.steps, name)
        if isinstance(step, tree.Splat)
        else isinstance(step, tree.GetAttribute) and step.name == name
        for step in steps
    )
