"""The result of a resolution: each variable's final value and sources, and the diagnostics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from varstack.engine.diagnostics import Diagnostic, Source
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.module import Module
from varstack.engine.resolution.graph_state import GraphState
from varstack.engine.resolution.inputs import Assignment, Options, OutputValue
from varstack.engine.values.value import Value


@dataclass(frozen=True, slots=True)
class Candidate:
    """One source's offer for a variable.

    `value` has the declared type where it converts, and is unknown where it can't be read.
    `assignment` is None for the default. `problems` are what to report should it win.
    """

    source: Source
    value: Value
    assignment: Assignment | None = None
    problems: tuple[Diagnostic, ...] = ()


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Upstream:
    """All that a value's expressions read, directly or through others. `depth` counts the longest chain."""

    variables: frozenset["ResolvedVariable"] = frozenset()
    outputs: frozenset[OutputValue] = frozenset()
    environment: str | None = None
    depth: int = 0


NOTHING_UPSTREAM = Upstream()


@dataclass(frozen=True, slots=True, eq=False)
class ResolvedVariable:
    """A variable's final value: unknown where it is missing, wrong or withheld.

    `stack` is highest first. Its first `contributors` candidates make the value: one, unless the
    winner merges. `key_sources` then gives the source of each leaf, by its path of keys; those keys
    are as secret as the value. A value that only fails a validation is kept, and `diagnostics` has
    the variable's other problems.
    """

    declaration: Declaration
    value: Value
    stack: tuple[Candidate, ...]
    contributors: int = 1
    key_sources: Mapping[tuple[str, ...], Source] = field(default_factory=dict, repr=False)
    diagnostics: tuple[Diagnostic, ...] = ()
    upstream: Upstream = NOTHING_UPSTREAM

    @property
    def with_upstream(self) -> tuple["ResolvedVariable", ...]:
        """This variable, and every other that its value is computed from."""
        return (self, *self.upstream.variables)

    @property
    def source(self) -> Source | None:
        return self.stack[0].source if self.stack else None

    @property
    def is_assigned(self) -> bool:
        """Whether a set or an input gives it a value."""
        return bool(self.stack) and self.stack[0].assignment is not None


@dataclass(frozen=True, slots=True, repr=False)
class Derivation:
    """A variable that has an expression, or that one reads. It holds while the rest stays the same."""

    variable: ResolvedVariable
    assignments: Sequence[Assignment]
    inputs: tuple[object, ...]


@dataclass(frozen=True, slots=True, repr=False)
class ReusableWork:
    """What a later resolution reuses.

    `troubled` names the variables that have diagnostics of their own.
    """

    module: Module
    options: Options
    assignments: Mapping[str, list[Assignment]]
    assigned: frozenset[str]
    troubled: frozenset[str]
    walked: GraphState
    derivations: Mapping[str, Derivation]


@dataclass(frozen=True, slots=True, eq=False)
class Resolution:
    """Every declared variable, in the order of declaration, and all problems at once.

    `assigned` names the variables that some set or input gives a value. `unused` has the stored
    assignments that the module doesn't declare. `locals` and `outputs` are filled by a preview.
    `effort` is the steps that it took, which are fewer where work was reused. `intermediates` are the
    stored names that the module doesn't declare, but that its expressions read.
    """

    variables: Mapping[str, ResolvedVariable]
    assigned: frozenset[str]
    unused: tuple[Assignment, ...]
    diagnostics: tuple[Diagnostic, ...]
    locals: Mapping[str, Value] = field(default_factory=dict)
    outputs: Mapping[str, Value] = field(default_factory=dict)
    reusable: ReusableWork | None = field(default=None, repr=False)
    effort: int = 0
    intermediates: Mapping[str, ResolvedVariable] = field(default_factory=dict)

    @property
    def over_budget(self) -> bool:
        return self.reusable is None

    @property
    def valid(self) -> bool:
        return not any(diagnostic.is_error for diagnostic in self.diagnostics)
