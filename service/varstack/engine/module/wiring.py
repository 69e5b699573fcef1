"""Joining the definitions of a tree of modules by their references, across each call."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.call_rules import not_constant, root_errors
from varstack.engine.module.call_tree import CallTree
from varstack.engine.module.calls import OutputUse
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import CallArgument, CallSource, Resource
from varstack.engine.module.files import Address
from varstack.engine.module.graph import CallResult, ChildVariable, NodeDefinition
from varstack.engine.module.members import Member
from varstack.engine.module.static_module import StaticModule


@dataclass(slots=True, eq=False, repr=False)
class Vertex:
    """A node that has no position yet. It comes `after` all that it `reads`, and after its `call`."""

    definition: NodeDefinition
    module: StaticModule
    call: "Vertex | None"
    member: Member | None = None
    reads: list[tuple[str, str, "Vertex"]] = field(default_factory=list)
    after: list["Vertex"] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)


class Wiring:
    """Builds the vertices of a tree.

    The root's come first, in the order written, and `calls` has each child's call.

    Each variable and output of a child is a vertex of its own, as in Terraform, so two modules may feed
    each other.
    """

    def __init__(self, tree: CallTree, dialect: Dialect, *, with_sources: bool) -> None:
        self.vertices: list[Vertex] = []
        self.calls: dict[StaticModule, Vertex] = {}
        self._children = tree.children
        self._by_address: dict[StaticModule, dict[Address, Vertex]] = {}
        self._results: dict[tuple[StaticModule, frozenset[str | None]], Vertex] = {}
        self._dialect, self._with_sources = dialect, with_sources
        for module in tree.children:
            self._add_module(module)
        for vertex in list(self.vertices):
            if vertex.member:
                self._wire(vertex, vertex.member)

    def _add(self, definition: NodeDefinition, module: StaticModule, member: Member | None) -> Vertex:
        call = self.calls.get(module)
        self.vertices.append(vertex := Vertex(definition, module, call, member, after=[call] if call else []))
        return vertex

    def _add_module(self, module: StaticModule) -> None:
        folder, children = module.folder, self._children[module]
        vertices = self._by_address[module] = {}
        may_be_ephemeral = folder.has_ephemeral_source or any(
            output.ephemeral for child in children.values() for output in child.folder.outputs.values()
        )
        for address, member in folder.members.items():
            match definition := member.definition:
                case CallArgument():
                    continue
                case CallSource() if not self._with_sources:
                    continue
                case Declaration() if module.parent:
                    vertices[address] = self._add_variable(definition, module, module.parent, member)
                    continue
                case Resource() if definition.arguments and not may_be_ephemeral:
                    definition = replace(definition, arguments=())
            vertices[address] = self._add(definition, module, member)
        self.calls |= {child: vertices["module", name] for name, child in children.items()}

    def _add_variable(
        self, declaration: Declaration, module: StaticModule, parent: StaticModule, member: Member
    ) -> Vertex:
        """The vertex that the child's expressions read: the one that validates, if there is anything to."""
        call, name = module.path[-1], declaration.name
        if argument := parent.folder.arguments[call].get(name):
            definition = ChildVariable(declaration, argument.expression, argument.expression.range)
            given = self._add(definition, module, parent.folder.members["argument", call, name])
        else:
            given = self._add(ChildVariable(declaration, None, declaration.range), module, None)
        if not declaration.validations:
            return given
        validated = self._add(declaration, module, member)
        self._read(validated, "var", name, given)
        return validated

    def _wire(self, vertex: Vertex, member: Member) -> None:
        module = vertex.module
        if isinstance(vertex.definition, ChildVariable) and module.parent:
            module = module.parent
        vertices, children = self._by_address[module], self._children[module]
        vertex.errors += map(module.placed, self._errors(vertex.definition, member, module))
        vertex.after += [vertices[address] for address in member.after]
        vertex.reads += [(kind, name, vertices[kind, name]) for kind, name in member.reads]
        for name in member.awaited:
            vertex.after += self._by_address[children[name]].values() if name in children else ()
        if not member.outputs_named:
            return
        for name, outputs in _by_call(member.outputs_named, children).items():
            vertex.after.append(self._result(module, name, outputs))
        for name, outputs in _by_call(member.outputs_read, children).items():
            self._read(vertex, "module", name, self._result(module, name, outputs))

    def _errors(self, definition: NodeDefinition, member: Member, module: StaticModule) -> list[Diagnostic]:
        errors = list(member.errors)
        if module.parent is None:
            errors += root_errors(definition, module.folder, self._dialect)
        if isinstance(definition, CallSource) and not errors:
            subject = f"the source of {module.address('module', definition.name)}"
            errors += not_constant(definition.expression, subject, module.folder, self._dialect)
        return errors

    def _result(self, parent: StaticModule, name: str, taken: frozenset[str | None]) -> Vertex:
        """The vertex for `module.NAME` with the outputs that are `taken`. None among them means all."""
        child = self._children[parent][name]
        if vertex := self._results.get((child, taken)):
            return vertex
        call, outputs = parent.folder.calls[name], child.folder.outputs
        read = (
            list(outputs)
            if None in taken
            else [output_name for output_name in taken if output_name and output_name in outputs]
        )
        # Beside a name that the child lacks, the others stand as unknown, so that the error can suggest one.
        shown = read if len(read) == len(taken) and None not in taken else outputs
        result = CallResult(
            call, child, tuple(outputs[output_name] for output_name in sorted(shown)), call.range
        )
        vertex = self._results[child, taken] = self._add(result, parent, None)
        self._read(vertex, "call", name, self.calls[child])
        for read_name in sorted(read):
            self._read(vertex, "output", read_name, self._by_address[child]["output", read_name])
        return vertex

    def _read(self, vertex: Vertex, namespace: str, name: str, target: Vertex) -> None:
        vertex.reads.append((namespace, name, target))
        vertex.after.append(target)


def _by_call(
    uses: Iterable[OutputUse], children: dict[str, StaticModule]
) -> dict[str, frozenset[str | None]]:
    taken: dict[str, set[str | None]] = {}
    for use in uses:
        if use.call in children and use.key in children[use.call].folder.outputs:
            # Terraform waits for the output of that name alone. The empty name has the others be unknown.
            taken.setdefault(use.call, set()).update((use.key, ""))
        elif use.call in children:
            taken.setdefault(use.call, set()).add(use.output)
    return {name: frozenset([None] if None in outputs else outputs) for name, outputs in taken.items()}
