"""The interface through which the rules read stored data, be it the past, the present or a draft."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

from varstack.engine.bundle.files import Bundle
from varstack.engine.module.module import Module
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.names import LATEST
from varstack.model.outputs.outputs import StoredOutput
from varstack.model.refusals import Code, RefusalError
from varstack.model.rules.book import EMPTY_BOOK, RuleBook
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.expression_reads import ExpressionReads
from varstack.model.sets.variable_set import VariableSet


class State(ABC):
    """The stored data. Its methods take many names at once, so that queries don't grow with the data."""

    @abstractmethod
    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        """Those of `names` that exist."""

    @abstractmethod
    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        """Each environment's own sets."""

    @abstractmethod
    def module_version(self, module: str, version: str) -> ModuleVersion | None:
        """The version, if it exists. `version` may be `latest`."""

    @abstractmethod
    def module(self, version: ModuleVersion) -> Module: ...

    @abstractmethod
    def declared_earlier(self, version: ModuleVersion, variables: Collection[str]) -> frozenset[str]:
        """Those of the names that a version of the module uploaded before this one declared."""

    @abstractmethod
    def secret_store(self, name: str) -> SecretStore | None: ...

    @abstractmethod
    def modules_declaring(self, variables: Collection[str]) -> Mapping[str, frozenset[str]]:
        """For each name, the modules of which some version declares it."""

    @abstractmethod
    def outputs(self, environment: str, module: str) -> Mapping[str, StoredOutput]:
        """What the module has published in this very environment, by name."""

    @abstractmethod
    def expression_reads(self) -> ExpressionReads: ...

    def known_module(self, version: ModuleVersion) -> Module | None:
        """The module, or None in a check of a repository that doesn't have its files."""
        return self.module(version)

    def may_be_elsewhere(self, module: str) -> bool:
        """Whether the real service might have this module in use, though this state doesn't."""
        return False

    def rules(self) -> RuleBook:
        return EMPTY_BOOK

    def environment(self, name: str) -> Environment | None:
        return self.environments([name]).get(name)

    def variable_set(self, environment: str, name: str) -> VariableSet | None:
        return next(
            (
                variable_set
                for variable_set in self.sets([environment])[environment]
                if variable_set.name == name
            ),
            None,
        )

    def require_environment(self, name: str) -> Environment:
        if environment := self.environment(name):
            return environment
        raise RefusalError(Code.ENVIRONMENT_NOT_FOUND, f'There is no environment "{name}"{self.when}.')

    def require_set(self, environment: str, name: str) -> VariableSet:
        self.require_environment(environment)
        if variable_set := self.variable_set(environment, name):
            return variable_set
        raise RefusalError(Code.SET_NOT_FOUND, f'There is no set "{name}" in {environment}{self.when}.')

    def require_module_version(self, module: str, version: str) -> ModuleVersion:
        if module_version := self.module_version(module, version):
            return module_version
        if latest := self.module_version(module, LATEST):
            detail = f'{module} has no version "{version}"{self.when}. The latest is {latest.version}.'
        else:
            detail = f'There is no module "{module}"{self.when}.'
        raise RefusalError(Code.MODULE_NOT_FOUND, detail)

    @property
    def when(self) -> str:
        """The end of a sentence that says something is missing."""
        return ""


class StoredState(State):
    """The state at one revision, which a draft is laid over."""

    revision: int

    @abstractmethod
    def with_descendants(self, names: Collection[str]) -> list[Environment]:
        """These environments, and all that inherit from them."""

    @abstractmethod
    def all_environments(self) -> list[Environment]:
        """Every environment, by name."""

    @abstractmethod
    def bundle(self, version: ModuleVersion) -> Bundle: ...

    def preload(self, family: Collection[Environment]) -> None:
        """Fetch at once all that resolving in these environments will ask for."""
