"""What the stored expressions read: now, through each other, and ever."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from varstack.model.sets.variable_set import SetOutline, VariableSet


@dataclass(frozen=True, slots=True)
class ExpressionReads:
    """The `variables` that some expression has ever read, so that no write has to load every set.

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


def with_reads(names: Iterable[str], sets: Iterable[VariableSet]) -> set[str]:
    """These names, and every name that their expressions in the sets may read."""
    return closure(names, (read for layer in sets for read in layer.outline.reads.items()))


def with_readers(names: set[str], sets: Iterable[SetOutline]) -> set[str]:
    """These names, and every name whose expression in one of the sets may read them."""
    readers = [(read, (name,)) for outline in sets for name, reads in outline.reads.items() for read in reads]
    return closure(names, readers) if readers else names


def closure(start: Iterable[str], steps: Iterable[tuple[str, Iterable[str]]]) -> set[str]:
    """The names, and all that the steps lead to from them."""
    onward: dict[str, list[str]] = {}
    for name, targets in steps:
        onward.setdefault(name, []).extend(targets)
    reached = set(start)
    pending = list(reached & onward.keys())
    while pending:
        fresh = set(onward.get(pending.pop(), ())) - reached
        reached |= fresh
        pending += fresh
    return reached
