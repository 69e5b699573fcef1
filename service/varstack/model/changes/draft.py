"""The state as it would be after a write that isn't committed yet."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from varstack.engine.module.module import Module
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import Declared, ModuleVersion
from varstack.model.names import LATEST
from varstack.model.outputs.outputs import StoredOutput
from varstack.model.rules.book import RuleBook, RuleGroup
from varstack.model.secrets.stores import SecretStore
from varstack.model.sets.copy_links import StoredVersion
from varstack.model.sets.entries import StoredName
from varstack.model.sets.expression_reads import ExpressionReads
from varstack.model.sets.variable_set import VariableSet
from varstack.model.stamps import Stamp
from varstack.model.state import State


@dataclass(frozen=True, slots=True)
class Upload:
    version: ModuleVersion
    files: Mapping[str, bytes]
    module: Module

    @property
    def secret_declarations(self) -> list[Declared]:
        return [
            Declared(self.version.module, self.version.version, name, declared.sensitive, declared.ephemeral)
            for name, declared in self.module.variables.items()
            if declared.concealed
        ]


class Draft(State):
    """Changes laid over `base`. In the `changed_` mappings, None is a deletion.

    `hidden_outputs` are environments whose outputs count as not published.
    """

    def __init__(self, base: State, stamp: Stamp) -> None:
        self.base = base
        self.stamp = stamp
        self.changed_environments: dict[str, Environment | None] = {}
        self.changed_sets: dict[tuple[str, str], VariableSet | None] = {}
        self.changed_stores: dict[str, SecretStore | None] = {}
        self.changed_outputs: dict[tuple[str, str], Mapping[str, StoredOutput]] = {}
        self.hidden_outputs: set[str] = set()
        self.changed_rules: dict[str, RuleGroup | None] = {}
        self._rules: RuleBook | None = None
        self.uploads: dict[str, Upload] = {}
        self.newly_sensitive: set[StoredName] = set()
        self.purged: set[StoredName] = set()
        self.purged_pasts: set[StoredName] = set()
        self.purged_versions: list[StoredVersion] = []
        self._sets: dict[str, Sequence[VariableSet]] = {}
        self._reads: ExpressionReads | None = None

    def change_set(self, environment: str, name: str, after: VariableSet | None) -> None:
        self.changed_sets[environment, name] = after
        self._sets.pop(environment, None)
        self._reads = None

    def change_rules(self, key: str, after: RuleGroup | None) -> None:
        self.changed_rules[key] = after
        self._rules = self.base.rules().with_changes(self.changed_rules)

    def set_versions(self) -> dict[tuple[str, str], tuple[VariableSet | None, VariableSet | None]]:
        """Each changed set before and after, by environment and name."""
        owned = self.base.sets({owner for owner, _ in self.changed_sets})
        before = {(layer.environment, layer.name): layer for sets in owned.values() for layer in sets}
        return {place: (before.get(place), after) for place, after in self.changed_sets.items()}

    def mark_sensitive(self, names: Iterable[StoredName]) -> None:
        self.newly_sensitive.update(names)
        self._sets.clear()

    def environments(self, names: Collection[str]) -> Mapping[str, Environment]:
        changed = self.changed_environments
        kept = self.base.environments([name for name in names if name not in changed])
        return {**kept, **{name: environment for name in names if (environment := changed.get(name))}}

    def sets(self, environments: Collection[str]) -> Mapping[str, Sequence[VariableSet]]:
        missing = [environment for environment in environments if environment not in self._sets]
        for environment, stored in self.base.sets(missing).items():
            by_name: dict[str, VariableSet | None] = {
                variable_set.name: variable_set for variable_set in stored
            }
            by_name |= {
                name: after for (owner, name), after in self.changed_sets.items() if owner == environment
            }
            self._sets[environment] = [
                self._marked(variable_set) for variable_set in by_name.values() if variable_set
            ]
        return {environment: self._sets[environment] for environment in environments}

    def module_version(self, module: str, version: str) -> ModuleVersion | None:
        upload = self.uploads.get(module)
        if upload and version in (upload.version.version, LATEST):
            return upload.version
        return self.base.module_version(module, version)

    def module(self, version: ModuleVersion) -> Module:
        upload = self.uploads.get(version.module)
        return upload.module if upload and upload.version == version else self.base.module(version)

    def known_module(self, version: ModuleVersion) -> Module | None:
        upload = self.uploads.get(version.module)
        return upload.module if upload and upload.version == version else self.base.known_module(version)

    def may_be_elsewhere(self, module: str) -> bool:
        return self.base.may_be_elsewhere(module)

    def outputs(self, environment: str, module: str) -> Mapping[str, StoredOutput]:
        changed = (
            {} if environment in self.hidden_outputs else self.changed_outputs.get((environment, module))
        )
        return self.base.outputs(environment, module) if changed is None else changed

    def expression_reads(self) -> ExpressionReads:
        if self._reads is None:
            self._reads = self.base.expression_reads().with_sets(filter(None, self.changed_sets.values()))
        return self._reads

    def rules(self) -> RuleBook:
        return self._rules or self.base.rules()

    def secret_store(self, name: str) -> SecretStore | None:
        return self.changed_stores[name] if name in self.changed_stores else self.base.secret_store(name)

    def declared_earlier(self, version: ModuleVersion, variables: Collection[str]) -> frozenset[str]:
        return self.base.declared_earlier(version, variables)

    def modules_declaring(self, variables: Collection[str]) -> Mapping[str, frozenset[str]]:
        return {
            name: modules.union(
                module for module, new in self.uploads.items() if name in new.module.variables
            )
            for name, modules in self.base.modules_declaring(variables).items()
        }

    def before(self) -> "Draft":
        """The state without the changes, but hiding what they mark or purge: both hold for the past too."""
        unchanged = Draft(self.base, self.stamp)
        unchanged.mark_sensitive(self.newly_sensitive | self.purged)
        for pair, after in self.changed_outputs.items():
            unchanged.changed_outputs[pair] = {
                name: replace(output, sensitive=True) if name in after and after[name].sensitive else output
                for name, output in self.base.outputs(*pair).items()
            }
        return unchanged

    def fork(self) -> "Draft":
        """A draft over this one, for asking "what if"."""
        return Draft(self, self.stamp)

    def _marked(self, variable_set: VariableSet) -> VariableSet:
        if not self.newly_sensitive:
            return variable_set
        marked = {
            name for name in variable_set.entries if variable_set.stored_name(name) in self.newly_sensitive
        }
        return (
            variable_set
            if marked <= variable_set.sensitive
            else replace(variable_set, sensitive=variable_set.sensitive | marked)
        )
