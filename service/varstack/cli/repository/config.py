"""What `varstack.toml` says. It loads no engine, and `config_validation.py` checks it."""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from varstack.cli.repository import git
from varstack.cli.repository.toml_file import TomlFile, invalid
from varstack.cli.transfer.patterns import PathPattern
from varstack.cli.transfer.targets import TargetOptions
from varstack.model.exact_json import Document

# The keys of a `[[values]]` that are not settings of its sets.
_RULE_KEYS = ("pattern", "sensitive", "merge", *TargetOptions._fields)


@dataclass(frozen=True, slots=True)
class ModuleConfig:
    """One `[modules.NAME]`. With no `path`, it is that of units, or is pushed from elsewhere.

    `publish` has globs of the sensitive outputs whose values are sent.
    """

    path: str | None = None
    supplied: tuple[str, ...] = ()
    dialect: str | None = None
    publish: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class UnitConfig:
    """One line of `[units]`. `source` is the folder that stands in for one that can't be read."""

    environment: str
    module: str
    source: str | None = None


@dataclass(frozen=True, slots=True)
class ValuesRule:
    """One `[[values]]`. `chosen` stand in for placeholders, and `settings` are its sets'."""

    index: int
    pattern: PathPattern
    chosen: TargetOptions
    settings: Document
    sensitive: tuple[str, ...]
    merge: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Config:
    """The parsed `varstack.toml`. In `environments`, a module that `uses` only lists has the version None."""

    file: TomlFile
    managed_by: str | None
    prefix: str | None
    modules: Mapping[str, ModuleConfig]
    environments: Mapping[str, Document]
    values: tuple[ValuesRule, ...]
    ignore: tuple[PathPattern, ...]
    rules: tuple[PathPattern, ...]
    units: Mapping[str, UnitConfig]

    @property
    def top(self) -> Path:
        return self.file.path.parent

    @property
    def module_names(self) -> list[str]:
        """The modules that the file declares, and those that an environment only pins."""
        used = (module for table in self.environments.values() for module in table.get("uses", ()))
        return list(dict.fromkeys([*self.modules, *used]))

    def address(self) -> str:
        """The repository's name in the service."""
        return self.managed_by or git.address(self.top) or self.top.resolve().name

    def ignores(self, path: str) -> bool:
        return any(pattern.fits(path) for pattern in self.ignore)

    def lineage(self, environment: str) -> list[str]:
        """The environment and all that it inherits from, in no particular order."""
        members = [environment]
        for member in members:
            parents = self.environments.get(member, {}).get("inherits", ())
            members += [parent for parent in parents if parent not in members]
        return members


def config_of(file: TomlFile) -> Config:
    """The file's settings, unvalidated. Raises CommandError if they have the wrong shape."""
    try:
        config = _config(file)
        # What is not a list of names would otherwise fail later, with no word of this file.
        lists = [config.module_names, *map(config.lineage, config.environments)]
        "".join(
            name
            for names in (*lists, *(rule.settings.get("modules", ()) for rule in config.values))
            for name in names
        )
    except (AttributeError, LookupError, TypeError, ValueError):
        problem = file.problem(
            (), "a key has the wrong type, or is missing", "`varstack check --all` says which."
        )
        raise invalid(file.path, [problem]) from None
    return config


def _config(file: TomlFile) -> Config:
    data = file.data
    modules = {
        name: ModuleConfig(
            posixpath.normpath(table["path"]) if "path" in table else None,
            tuple(table.get("supplied", ())),
            table.get("dialect"),
            tuple(table.get("publish", ())),
        )
        for name, table in data.get("modules", {}).items()
    }
    environments = {name: as_body(table, None) for name, table in data.get("environments", {}).items()}
    units = {posixpath.normpath(path): UnitConfig(**table) for path, table in data.get("units", {}).items()}
    for unit in units.values():
        modules.setdefault(unit.module, ModuleConfig())
        table = environments.get(unit.environment, {})
        environments[unit.environment] = table | {"uses": {**table.get("uses", {}), unit.module: None}}
    declared = {"module": modules.keys(), "environment": environments.keys()}
    values = tuple(
        ValuesRule(
            index,
            PathPattern(table["pattern"], declared),
            TargetOptions(*map(table.get, TargetOptions._fields)),
            {name: value for name, value in table.items() if name not in _RULE_KEYS},
            tuple(table.get("sensitive", ())),
            tuple(table.get("merge", ())),
        )
        for index, table in enumerate(data.get("values", ()))
    )
    ignore = tuple(PathPattern(text, declared) for text in data.get("ignore", ()))
    rules = tuple(PathPattern(text, declared) for text in data.get("rules", ()))
    return Config(
        file, data.get("managed_by"), data.get("prefix"), modules, environments, values, ignore, rules, units
    )


def as_body(table: Any, version: str | None) -> Any:
    """An environment's table as the API takes it. A module that `uses` only lists gets the version."""
    if isinstance(table, dict) and isinstance(table.get("expires_at"), date):
        table = table | {"expires_at": table["expires_at"].isoformat()}
    uses = table.get("uses") if isinstance(table, dict) else None
    if isinstance(uses, list) and all(isinstance(name, str) for name in uses):
        return table | {"uses": dict.fromkeys(uses, version)}
    return table
