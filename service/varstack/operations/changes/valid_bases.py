"""Keeping, between checks, the basis on which each module was last found valid."""

from varstack.model.resolution.basis import Basis, basis_bytes
from varstack.store.state.memory import Memory, Shelf

_BY_MODULE = Shelf[dict[str, Basis]]()


class KeptBases:
    """A basis that was valid stays so, however old it is. It is asked about one environment after another."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._environment = ""
        self._bases: dict[str, Basis] = {}

    def get(self, environment: str, module: str) -> Basis | None:
        if environment != self._environment:
            self._environment, self._bases = environment, self._memory.last(_BY_MODULE, environment) or {}
        return self._bases.get(module)

    def put(self, environment: str, module: str, basis: Basis) -> None:
        is_new = self.get(environment, module) is None
        self._bases[module] = basis
        if is_new:
            self._memory.keep(_BY_MODULE, environment, self._bases, len(self._bases) * basis_bytes(basis))
