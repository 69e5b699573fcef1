"""A stored state in memory, for testing the model with no database."""

from dataclasses import replace
from datetime import UTC, datetime

from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import JsonContent
from varstack.model.changes.draft import Draft, Upload
from varstack.model.environments.environment import Environment, EnvironmentSettings
from varstack.model.environments.inheritance import lineage
from varstack.model.modules.versions import ModuleVersion
from varstack.model.sets.entries import Entry, SecretRef
from varstack.model.sets.expression_reads import ExpressionReads
from varstack.model.sets.variable_set import SetSettings, VariableSet
from varstack.model.stamps import Stamp
from varstack.model.state import StoredState


def stamp(revision):
    return Stamp(revision, "tester", datetime(2026, 1, 1, tzinfo=UTC))


def upload(name, text, revision=1):
    files = {"main.tf": text.encode()}
    version = ModuleVersion(name, str(revision), stamp(revision))
    return Upload(version, files, load_module(files, DEFAULT_LIMITS))


def environment(name, *parents, uses=(), **settings):
    pins = dict.fromkeys(uses, "latest")
    return Environment(name, EnvironmentSettings(inherits=parents, uses=pins, **settings), stamp(1))


def variable_set(place, values, **settings):
    return VariableSet(*place.split("/"), SetSettings(**settings), _entries(values, 1), frozenset(), stamp(1))


def _entries(values, revision):
    return {
        name: Entry(value if isinstance(value, SecretRef) else JsonContent(value), stamp(revision))
        for name, value in values.items()
    }


class MemoryState(StoredState):
    """Revision 1. `modules` has the text of each module's only version."""

    revision = 1

    def __init__(self, modules, environments, sets):
        self._uploads = {name: upload(name, text) for name, text in modules.items()}
        self._environments = {member.name: member for member in environments}
        self._sets = sets

    def draft(self, place=None, values=(), **settings):
        """A draft of revision 2, which may change some values and settings of an existing set."""
        draft = Draft(self, stamp(2))
        if place:
            before = self.require_set(*place.split("/"))
            entries = {**before.entries, **_entries(dict(values), 2)}
            after = replace(before, entries=entries, settings=replace(before.settings, **settings))
            draft.change_set(before.environment, before.name, replace(after, stamp=stamp(2)))
        return draft

    def environments(self, names):
        return {name: self._environments[name] for name in names if name in self._environments}

    def all_environments(self):
        return [self._environments[name] for name in sorted(self._environments)]

    def with_descendants(self, names):
        return [heir for heir in self.all_environments() if set(names) & set(lineage(self, heir.name))]

    def sets(self, environments):
        return {name: [own for own in self._sets if own.environment == name] for name in environments}

    def module_version(self, module, _version):
        return self._uploads[module].version if module in self._uploads else None

    def module(self, version):
        return self._uploads[version.module].module

    def bundle(self, version):
        raise NotImplementedError

    def declared_earlier(self, _version, _variables):
        return frozenset()

    def outputs(self, _environment, _module):
        return {}

    def expression_reads(self):
        return ExpressionReads().with_sets(self._sets)

    def secret_store(self, _name):
        return None

    def modules_declaring(self, variables):
        uploads = self._uploads.items()
        return {
            name: frozenset(module for module, stored in uploads if name in stored.module.variables)
            for name in variables
        }
