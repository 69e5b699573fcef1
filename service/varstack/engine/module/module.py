"""A loaded root module."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.diagnostics import Diagnostic
from varstack.engine.functions.patterns import ModulePatterns
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import Definition
from varstack.engine.values.value import Value


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """A definition in its place among the others. `reads` and `readers` are positions in `Module.nodes`.

    `preview_only` is false for the variables and for the locals that their validations read.
    `errors` are those that no value can mend, such as a cycle: a node with any is not evaluated.
    """

    definition: Definition
    reads: tuple[int, ...]
    readers: tuple[int, ...]
    preview_only: bool
    errors: tuple[Diagnostic, ...]


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Module:
    """Immutable, so threads may share it. `diagnostics` has its lints and warnings, never an error.

    Each of the `nodes` comes after those that it reads; `positions` finds a variable's by its name.
    `names` are the roots of references other than `var` and `local`. `files` is the bundle if some
    expression can read a file, and else empty. `patterns` keeps the regular expressions that the module
    itself spells out, once they are compiled.
    """

    variables: Mapping[str, Declaration]
    diagnostics: tuple[Diagnostic, ...] = ()
    nodes: tuple[Node, ...] = ()
    positions: Mapping[str, int] = field(default_factory=dict)
    names: Mapping[str, Value] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)
    patterns: ModulePatterns | None = None
    rules_read_clock: bool = False
    preview_reads_clock: bool = False
    loading_steps: int = 0
    dialect: Dialect = Dialect.TERRAFORM

    def reads_clock(self, *, preview: bool) -> bool:
        """Whether a resolution may call `plantimestamp()`, and so must not be kept as a later answer."""
        return self.preview_reads_clock if preview else self.rules_read_clock
