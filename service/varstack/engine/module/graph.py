"""Every definition of a root and of its children, in the order in which they are evaluated."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from varstack.engine.diagnostics import Diagnostic, Range
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import (
    CallSource,
    CheckBlock,
    Local,
    ModuleCall,
    Output,
    Preconditions,
    Resource,
)
from varstack.engine.module.static_module import CallPath, StaticModule
from varstack.engine.syntax.tree import Expression


@dataclass(frozen=True, slots=True, eq=False)
class ChildVariable:
    """A child's variable before its validations. `argument` is evaluated in the parent, and None if unset."""

    declaration: Declaration
    argument: Expression | None
    range: Range


@dataclass(frozen=True, slots=True, eq=False)
class CallResult:
    """What `module.NAME` stands for in expressions that take only these of its `outputs`."""

    call: ModuleCall
    child: StaticModule
    outputs: tuple[Output, ...]
    range: Range


NodeDefinition = (
    Declaration
    | Local
    | Output
    | Preconditions
    | CheckBlock
    | Resource
    | ModuleCall
    | CallSource
    | ChildVariable
    | CallResult
)


class Need(IntEnum):
    """The first purpose for which a node is evaluated."""

    ROOT_RULE = 0
    CHILD_RULE = 1
    PREVIEW = 2


class NodeRead(NamedTuple):
    """The node at `position`, which expressions know as `namespace.name`."""

    namespace: str
    name: str
    position: int


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """A definition in its place among the others. It has a value in each instance of its `module`.

    `call` is the position of the node that makes those instances, and None in the root. A `repeated`
    node reads that call's `each` or `count`. `makes_instances` says that some call's `count` or
    `for_each` rests on it. `errors` are those that no value can mend, such as a cycle: a node with any
    is not evaluated.
    """

    definition: NodeDefinition
    module: StaticModule
    call: int | None
    reads: tuple[NodeRead, ...]
    readers: tuple[int, ...]
    need: Need
    errors: tuple[Diagnostic, ...]
    repeated: bool
    makes_instances: bool

    @property
    def written_in(self) -> StaticModule:
        """The module whose names its expressions read."""
        given = isinstance(self.definition, ChildVariable) and self.definition.argument is not None
        return self.module.parent if given and self.module.parent else self.module


@dataclass(frozen=True, slots=True, eq=False, repr=False, weakref_slot=True)
class Graph:
    """The immutable graph of a root and its children. Each of the `nodes` comes after those that it reads.

    `positions` finds a root variable's node by its name, and `children` the module that a call's node
    makes instances of. `sources` are the nodes of computed sources, and `chosen` the folders that were
    taken for those. `errors`, `notes` and `warnings` are those of the call tree. `functions` are those
    that the nodes of each need call. `steps` is what the children took.
    """

    nodes: tuple[Node, ...]
    positions: Mapping[str, int]
    children: Mapping[int, StaticModule]
    sources: tuple[int, ...]
    chosen: Mapping[CallPath, str]
    errors: tuple[Diagnostic, ...]
    notes: tuple[Diagnostic, ...]
    warnings: tuple[Diagnostic, ...]
    functions: Mapping[Need, frozenset[str]]
    reads_workspace: bool
    steps: int


def local_address(definition: NodeDefinition) -> str:
    """The definition's address, as its own module writes it."""
    match definition:
        case Declaration(name=name) | ChildVariable(declaration=Declaration(name=name)):
            return f"var.{name}"
        case Local():
            return f"local.{definition.name}"
        case Output() | Preconditions():
            return f"output.{definition.name}"
        case CheckBlock():
            return f"check.{definition.name}"
        case Resource():
            return definition.address
        case ModuleCall() | CallSource():
            return f"module.{definition.name}"
        case CallResult():
            return f"module.{definition.call.name}"
    raise TypeError(definition)
