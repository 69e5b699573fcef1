"""A sync into a service that holds nothing else, which is how `check --all` validates a repository."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.bundle.files import Bundle
from varstack.engine.limits import Limits
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.model.access.grants import Actor, Grant, Role
from varstack.model.changes.draft import Draft
from varstack.model.changes.options import WriteOptions
from varstack.model.drafting.catalogue import Catalogue
from varstack.model.drafting.changes import check_literals, draft_changes
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import Declared, ModuleVersion
from varstack.model.names import LATEST
from varstack.model.outputs.outputs import StoredOutput
from varstack.model.repositories.files import RepositoryFiles
from varstack.model.repositories.planning import plan_sync
from varstack.model.sets.expression_reads import ExpressionReads
from varstack.model.sets.variable_set import VariableSet
from varstack.model.stamps import Stamp
from varstack.model.state import StoredState

_ADDRESS = "the checkout"
# The version of a module that is pushed from elsewhere. Only a real service knows which is pinned.
_UNKNOWN_PIN = "unknown"


class EmptyService(StoredState, Catalogue):
    """A stored state with only the repository's module versions, each loaded when it is needed.

    Any other version is taken to exist. `loaded` has the modules that are loaded already.
    """

    revision = 0

    def __init__(
        self,
        bundles: Mapping[ModuleVersion, Bundle],
        declarations: Sequence[Declared],
        loaded: Mapping[str, Module],
        limits: Limits,
        stamp: Stamp,
    ) -> None:
        self.versions = {version.module: version for version in bundles}
        self._bundles, self._loaded, self._limits, self._stamp = bundles, dict(loaded), limits, stamp
        self._declarations: dict[str, list[Declared]] = {}
        for declared in declarations:
            self._declarations.setdefault(declared.variable, []).append(declared)

    def sync(self, files: RepositoryFiles) -> DraftWrite:
        """Plan and draft the files as the service does. Raises RefusalError where the service would."""
        environments = {
            name: {
                **given,
                "uses": {
                    module: version or (None if files.modules.get(module) else _UNKNOWN_PIN)
                    for module, version in given.get("uses", {}).items()
                },
            }
            for name, given in files.environments.items()
        }
        changes = plan_sync(
            self, self.repositories(), _ADDRESS, replace(files, environments=environments)
        ).changes
        check_literals(changes, Budget(self._limits))
        admin, options = Actor("", "", (Grant(Role.ADMIN),)), WriteOptions(managed_by=_ADDRESS)
        write = DraftWrite(admin, self._limits, options, changes, self, self, Draft(self, self._stamp))
        draft_changes(write)
        return write

    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        return {}

    def all_environments(self) -> list[Environment]:
        return []

    def with_descendants(self, names: Collection[str]) -> list[Environment]:
        return []

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        return dict.fromkeys(environments, ())

    def outputs(self, environment: str, module: str) -> Mapping[str, StoredOutput]:
        return {}

    def expression_reads(self) -> ExpressionReads:
        return ExpressionReads()

    def known_module(self, version: ModuleVersion) -> Module | None:
        return self.module(version) if version == self.versions.get(version.module) else None

    def may_be_elsewhere(self, module: str) -> bool:
        return module not in self.versions

    def secret_store(self, name: str) -> None:
        return None

    def module_version(self, module: str, version: str) -> ModuleVersion:
        own = self.versions.get(module)
        return (
            own if own and version in (LATEST, own.version) else ModuleVersion(module, version, self._stamp)
        )

    def bundle(self, version: ModuleVersion) -> Bundle:
        return self._bundles[self.versions[version.module]]

    def module(self, version: ModuleVersion) -> Module:
        if version.module not in self._loaded:
            bundle = self.bundle(version)
            dialect = Dialect(bundle.dialect)
            self._loaded[version.module] = load_module(
                bundle.files, self._limits, path=bundle.path, dialect=dialect
            )
        return self._loaded[version.module]

    def declared_earlier(self, version: ModuleVersion, variables: Collection[str]) -> frozenset[str]:
        return frozenset()

    def declaring(self, variables: Collection[str]) -> list[Declared]:
        return [declared for name in variables for declared in self._declarations.get(name, ())]

    def modules_declaring(self, variables: Collection[str]) -> Mapping[str, frozenset[str]]:
        return {name: frozenset(declared.module for declared in self.declaring([name])) for name in variables}

    def latest_variables(self) -> dict[str, set[str]]:
        names: dict[str, set[str]] = {module: set() for module in self.versions}
        for declared in self.declaring(self._declarations):
            names[declared.module].add(declared.variable)
        return names
