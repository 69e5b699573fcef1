"""What `varstack.toml` says. An environment's and a set's fields are judged by the API's own schemas."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from marshmallow import ValidationError
from marshmallow.exceptions import SCHEMA

from varstack.api.schemas import fields
from varstack.api.schemas.effort import loading_within
from varstack.api.schemas.environments import EnvironmentBody
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.sets import SetBody
from varstack.cli.failures import CommandError
from varstack.cli.repository.toml_file import FILENAME, Keys, TomlFile, invalid, read_file, require_file
from varstack.cli.transfer.patterns import Pattern
from varstack.cli.transfer.tfvars_tree import Chosen
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.suggestions import did_you_mean
from varstack.model.exact_json import Document
from varstack.model.names import LATEST, MAX_VARIABLE_LENGTH

_NOT_SETTINGS = {"name", "environment", "ancestors", "revision", "actor", "at", "variables", "managed_by"}
_MOST_PROBLEMS = 100


def _variable_globs() -> Any:
    return fields.sequence(
        fields.patterned(r"[\w*?-]+", "is not a glob of variable names", MAX_VARIABLE_LENGTH), most=10_000
    )


def _relative(path: str) -> None:
    if not path or re.search(r"^/|^[A-Za-z]:|[\\\0]", path):
        raise ValidationError(f'must be a path from {FILENAME}\'s folder. Separate folders with "/".')


def _settings_of(body: type[Strict]) -> Document:
    return {name: field for name, field in body().load_fields.items() if name not in _NOT_SETTINGS}


_SET_FIELDS = _settings_of(SetBody)
_MODULE = {
    "path": fields.string(validate=_relative),
    "supplied": _variable_globs(),
    "dialect": fields.choice(Dialect),
}
_VALUES = _SET_FIELDS | {
    "pattern": fields.string(required=True, validate=_relative),
    "environment": fields.name(),
    "module": fields.name(),
    "set": fields.name(),
    "sensitive": _variable_globs(),
    "merge": _variable_globs(),
}
_ENVIRONMENT = _settings_of(EnvironmentBody)
_FILE = Strict.from_dict(
    {
        "managed_by": fields.address(),
        "ignore": fields.sequence(fields.string(validate=_relative), most=10_000),
        "modules": fields.mapping(fields.name(), fields.nested(Strict.from_dict(_MODULE)), ""),
        "environments": fields.mapping(fields.name(), fields.nested(Strict.from_dict(_ENVIRONMENT)), ""),
        "values": fields.sequence(fields.nested(Strict.from_dict(_VALUES)), most=10_000),
    }
)
# The schemas speak of JSON.
_WORDS = {"a JSON object": "a table", "an object": "a table", "a JSON array": "a list"}


@dataclass(frozen=True, slots=True)
class ModuleConfig:
    """With no `path`, its versions are pushed from elsewhere."""

    path: str | None = None
    supplied: tuple[str, ...] = ()
    dialect: str | None = None


@dataclass(frozen=True, slots=True)
class ValuesRule:
    """One `[[values]]`. `chosen` stand in for placeholders, and `settings` are its sets'."""

    index: int
    pattern: Pattern
    chosen: Chosen
    settings: Document
    sensitive: tuple[str, ...]
    merge: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Config:
    """`environments` are in the API's form, but a module that `uses` only lists has the version None."""

    file: TomlFile
    managed_by: str | None
    modules: Mapping[str, ModuleConfig]
    environments: Mapping[str, Document]
    values: tuple[ValuesRule, ...]
    ignore: tuple[Pattern, ...]

    @property
    def top(self) -> Path:
        return self.file.path.parent


def read_config(folder: Path) -> Config:
    """That of the repository that holds the folder. Raises CommandError with all its problems."""
    path = require_file(folder)
    file = read_file(path)
    if not file.data:
        # A sync would take it to mean that every set is to go.
        raise invalid(path, [file.problem((), "the file is empty", "Remove it, and run `varstack init`.")])
    problems = list(_misfits(file.data)) or list(_dangling(file.data))
    if problems:
        found = [file.problem(keys, *_told(keys, message)) for keys, message in problems[:_MOST_PROBLEMS]]
        raise invalid(path, sorted(found, key=lambda each: each["range"]["line"]))
    return _config(file)


def _misfits(data: Document) -> Iterator[tuple[Keys, str]]:
    environments = data.get("environments")
    if isinstance(environments, dict):
        data = data | {
            "environments": {name: _as_body(table, LATEST) for name, table in environments.items()}
        }
    if isinstance(data.get("values"), dict):
        yield ["values"], "must be a list of tables. Write [[values]], with two brackets."
        data = data | {"values": []}
    try:
        with loading_within(DEFAULT_LIMITS):
            _FILE().load(data)
    except ValidationError as failure:
        yield from _flatten(failure.messages, ())


def _as_body(table: Any, version: str | None) -> Any:
    """An environment's table as the API takes it. A module that `uses` only lists gets the version."""
    if isinstance(table, dict) and isinstance(table.get("expires_at"), date):
        table = table | {"expires_at": table["expires_at"].isoformat()}
    uses = table.get("uses") if isinstance(table, dict) else None
    if isinstance(uses, list) and all(isinstance(name, str) for name in uses):
        return table | {"uses": dict.fromkeys(uses, version)}
    return table


def _flatten(messages: object, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(messages, Mapping):
        for key, nested in messages.items():
            yield from _flatten(nested, keys if key == SCHEMA else (*keys, key))
    elif isinstance(messages, list):
        for nested in messages:
            yield from _flatten(nested, keys)
    elif keys[-1:] == ("uses",):
        yield keys, 'must be a list of modules\' names. Write it as ["network", "dns"].'
    else:
        yield keys, str(messages)


def _dangling(data: Document) -> Iterator[tuple[Keys, str]]:
    """The names that the file uses, but doesn't declare."""
    declared = {"module": data.get("modules", {}), "environment": data.get("environments", {})}

    def check(keys: Keys, kind: str, name: str) -> Iterator[tuple[Keys, str]]:
        if name not in declared[kind]:
            advice = did_you_mean(name, declared[kind]) or f"Add [{kind}s.{name}]."
            yield keys, f'names the {kind} "{name}", which the file doesn\'t declare. {advice}'

    for name, table in declared["environment"].items():
        for field, kind in (("uses", "module"), ("inherits", "environment")):
            listed = table.get(field, [])
            if field == "inherits" and len(set(listed)) < len(listed):
                yield ("environments", name, field), "names a parent twice"
            for other in listed if isinstance(listed, list) else ():
                yield from check(("environments", name, field), kind, other)
    for index, text in enumerate(data.get("ignore", ())):
        yield from _pattern_problems(("ignore", index), text, {"environment": ""})
    for index, table in enumerate(data.get("values", ())):
        yield from _pattern_problems(("values", index, "pattern"), table["pattern"], table)
        for kind in declared.keys() & table.keys():
            yield from check(("values", index, kind), kind, table[kind])
        if "modules" in table and ("module" in table or "{module}" in table["pattern"]):
            yield ("values", index, "modules"), "cannot be given for the files of one module. Remove it."


def _pattern_problems(keys: Keys, text: str, table: Document) -> Iterator[tuple[Keys, str]]:
    try:
        if "environment" not in {*Pattern(text).placeholders, *table}:
            yield keys, 'tells no environment. Put {environment} in it, or add `environment = "prod"`.'
    except CommandError as failure:
        yield keys, f"has an unknown placeholder. {failure.detail}"


def _told(keys: Keys, message: str) -> tuple[str, str]:
    for theirs, ours in _WORDS.items():
        message = message.replace(theirs, ours)
    summary, _, detail = message.partition(". ")
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
    return f'the key "{place}" {summary}', detail


def _config(file: TomlFile) -> Config:
    data = file.data
    modules = {
        name: ModuleConfig(
            posixpath.normpath(table["path"]) if "path" in table else None,
            tuple(table.get("supplied", ())),
            table.get("dialect"),
        )
        for name, table in data.get("modules", {}).items()
    }
    environments = {name: _as_body(table, None) for name, table in data.get("environments", {}).items()}
    declared = {"module": modules.keys(), "environment": environments.keys()}
    values = tuple(
        ValuesRule(
            index,
            Pattern(table["pattern"], declared),
            Chosen(*map(table.get, Chosen._fields)),
            {name: table[name] for name in _SET_FIELDS if name in table},
            tuple(table.get("sensitive", ())),
            tuple(table.get("merge", ())),
        )
        for index, table in enumerate(data.get("values", ()))
    )
    ignore = tuple(Pattern(text, declared) for text in data.get("ignore", ()))
    return Config(file, data.get("managed_by"), modules, environments, values, ignore)
