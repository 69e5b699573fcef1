"""Which pairs read which others' outputs."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial

from varstack.model.dependencies import Pair, members_of
from varstack.model.outputs.lookup import producer_of
from varstack.model.sets.entries import StoredName
from varstack.model.sets.expression_reads import closure
from varstack.model.sets.layering import Layers
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State, StoredState


class OutputGraph:
    """Tells which pairs read which others' outputs, without evaluating anything."""

    def __init__(self, state: State) -> None:
        self._state = state
        reads = state.expression_reads()
        self._owners = reads.readers_of(reads.modules)
        self._members = cache(partial(members_of, state))
        self._layers = cache(partial(Layers, state))
        self.producers = cache(self._producers)

    def may_read(self, environment: str) -> bool:
        """Whether any of the environment's modules may read an output. It reads no set."""
        return bool(self._owners) and any(
            member.name in self._owners for member in self._members(environment)
        )

    def _producers(self, environment: str, module: str) -> Mapping[Pair, StoredName]:
        """The pairs whose outputs this one reads, now or once a temporary value ends, each with an entry."""
        sets = self._layers(environment).applying_to(module) if self.may_read(environment) else ()
        if not any(expression.outputs for layer in sets for expression in layer.expressions.values()):
            return {}
        state, members = self._state, self._members(environment)
        version = state.module_version(module, members[-1].version_of(module))
        loaded = state.known_module(version) if version else None
        counting = list(_counting_expressions(sets))
        reads = ((name, layer.expressions[name].variables) for layer, name in counting)
        needed = closure(loaded.variables if loaded else (), reads)
        return {
            (producer.name, output.module): layer.stored_name(name)
            for layer, name in counting
            if name in needed
            for output in layer.expressions[name].outputs
            if (producer := producer_of(state, members, output.module))
        }


def has_readers(state: StoredState, environment: str, module: str) -> bool:
    """Whether a module that is used there, or in a descendant, reads one of the pair's outputs."""
    if module not in state.expression_reads().modules:
        return False
    graph = OutputGraph(state)
    return any(
        (environment, module) in graph.producers(heir.name, reader)
        for heir in state.with_descendants([environment])
        for reader in heir.settings.uses
    )


def _counting_expressions(sets: Sequence[VariableSet]) -> Iterator[tuple[VariableSet, str]]:
    """The expressions that no lasting entry hides."""
    names = {name for layer in sets for name in layer.expressions}
    for layer in reversed(sets):
        for name in sorted(names & layer.entries.keys()):
            if name in layer.expressions:
                yield layer, name
            if not (layer.entries[name].builds_on_lower or name in layer.ends):
                names.remove(name)
