"""What the stored expressions have ever read, which tells where to look without loading every set."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from varstack.model.sets.variable_set import VariableSet


@dataclass(frozen=True, slots=True)
class ExpressionReads:
    """The `variables` that some expression has read. It only grows, as the declared names do.

    `modules` has, for each module whose outputs were read, the environments that own those expressions.
    """

    variables: frozenset[str] = frozenset()
    modules: Mapping[str, frozenset[str]] = field(default_factory=dict)

    def readers_of(self, modules: Iterable[str]) -> frozenset[str]:
        return frozenset[str]().union(*(self.modules.get(module, ()) for module in modules))

    def with_sets(self, sets: Iterable[VariableSet]) -> "ExpressionReads":
        variables, owners = set[str](), dict[str, set[str]]()
        for variable_set in sets:
            for expression in variable_set.expressions.values():
                variables.update(expression.variables)
                for output in expression.outputs:
                    owners.setdefault(output.module, set()).add(variable_set.environment)
        if not (variables or owners):
            return self
        modules = {module: self.readers_of([module]) | names for module, names in owners.items()}
        return ExpressionReads(self.variables | variables, {**self.modules, **modules})
