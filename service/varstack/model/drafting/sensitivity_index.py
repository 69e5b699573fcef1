"""An index of secret declarations and marks, for a write that may ask about thousands of sets."""

from collections import defaultdict
from collections.abc import Collection

from varstack.model.drafting.catalogue import Catalogue
from varstack.model.modules.versions import Declared
from varstack.model.sets.entries import StoredName


class SensitivityIndex:
    """Tells which names are secret. `arriving` are the secret declarations that the write uploads."""

    def __init__(self, catalogue: Catalogue, arriving: Collection[Declared] = ()) -> None:
        self._arriving = arriving
        self._catalogue = catalogue
        self._declared: dict[str, list[Declared]] = {}
        self._marked: dict[str, set[StoredName]] = {}
        self._sets_ever: dict[str, set[str]] = {}

    def declarations(self, variables: Collection[str]) -> list[Declared]:
        """Those of these names, in any version of any module, that are sensitive or ephemeral."""
        if missing := [name for name in variables if name not in self._declared]:
            by_variable = defaultdict(list)
            for declared in (*self._catalogue.declaring_secret(missing), *self._arriving):
                by_variable[declared.variable].append(declared)
            self._declared |= {name: by_variable[name] for name in missing}
        return [declared for name in sorted(variables) for declared in self._declared[name]]

    def unmarked(self, names: Collection[StoredName]) -> set[StoredName]:
        self._load_marks({name.environment for name in names})
        return {name for name in names if name not in self._marked[name.environment]}

    def past_marks(self, environment: str, set_name: str) -> set[str]:
        """The names that were ever marked sensitive in a set. Marks outlive the set."""
        if not self._ever_was(environment, set_name):
            return set()
        self._load_marks({environment})
        return {name.variable for name in self._marked[environment] if name.set == set_name}

    def past_names(self, environment: str, set_name: str) -> set[str]:
        if not self._ever_was(environment, set_name):
            return set()
        return self._catalogue.names_ever_in(environment, set_name)

    def _ever_was(self, environment: str, set_name: str) -> bool:
        if environment not in self._sets_ever:
            self._sets_ever[environment] = self._catalogue.sets_ever_in(environment)
        return set_name in self._sets_ever[environment]

    def _load_marks(self, environments: set[str]) -> None:
        missing = [name for name in environments if name not in self._marked]
        self._marked |= {name: set() for name in missing}
        for marked in self._catalogue.already_sensitive(missing):
            self._marked[marked.environment].add(marked)
