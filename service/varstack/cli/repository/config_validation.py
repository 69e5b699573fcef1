"""Checking `varstack.toml`. An environment's and a set's fields are judged by the API's own schemas."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from marshmallow import ValidationError

from varstack.api.schemas import fields
from varstack.api.schemas.budget import loading_within
from varstack.api.schemas.environments import EnvironmentBody, variable_glob
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.loading import flatten
from varstack.api.schemas.repositories import lint_code
from varstack.api.schemas.sets import SetBody
from varstack.cli.failures import CommandError
from varstack.cli.repository.config import Config, as_body, config_of
from varstack.cli.repository.toml_file import FILENAME, Keys, invalid, read_file, require_file
from varstack.cli.transfer.patterns import PathPattern
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.suggestions import did_you_mean
from varstack.model.exact_json import Document
from varstack.model.names import LATEST

_NOT_SETTINGS = {"name", "environment", "ancestors", "revision", "actor", "at", "variables", "managed_by"}
_MOST_PROBLEMS = 100


def _variable_globs() -> Any:
    return fields.sequence(variable_glob(), most=10_000)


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
    "publish": _variable_globs(),
}
_UNIT: Document = {
    "environment": fields.name(required=True),
    "module": fields.name(required=True),
    "source": fields.string(validate=_relative),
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
        "prefix": fields.name(),
        "ignore": fields.sequence(fields.string(validate=_relative), most=10_000),
        "rules": fields.sequence(fields.string(validate=_relative), most=100),
        "policy": _ENVIRONMENT["policy"],
        "lint": fields.nested(Strict.from_dict({"ignore": fields.sequence(lint_code())})),
        "modules": fields.mapping(fields.name(), fields.nested(Strict.from_dict(_MODULE)), ""),
        "environments": fields.mapping(fields.name(), fields.nested(Strict.from_dict(_ENVIRONMENT)), ""),
        "units": fields.mapping(
            fields.string(validate=_relative), fields.nested(Strict.from_dict(_UNIT)), ""
        ),
        "values": fields.sequence(fields.nested(Strict.from_dict(_VALUES)), most=10_000),
    }
)
# The schemas speak of JSON.
_WORDS = {"a JSON object": "a table", "an object": "a table", "a JSON array": "a list"}


def read_config(folder: Path) -> Config:
    """Read and validate the `varstack.toml` that covers the folder.

    Raises CommandError with all its problems.
    """
    path = require_file(folder)
    file = read_file(path)
    if not file.data:
        # A sync would take it to mean that every set is to go.
        raise invalid(path, [file.problem((), "the file is empty", "Remove it, and run `varstack init`.")])
    problems = list(_misfits(file.data)) or list(_dangling(file.data))
    if problems:
        diagnostics = [
            file.problem(keys, *_told(keys, message)) for keys, message in problems[:_MOST_PROBLEMS]
        ]
        raise invalid(path, sorted(diagnostics, key=lambda problem: problem["range"]["line"]))
    return config_of(file)


def _misfits(data: Document) -> Iterator[tuple[Keys, str]]:
    environments = data.get("environments")
    if isinstance(environments, dict):
        data = data | {"environments": {name: as_body(table, LATEST) for name, table in environments.items()}}
    if isinstance(data.get("values"), dict):
        yield ["values"], "must be a list of tables. Write [[values]], with two brackets."
        data = data | {"values": []}
    try:
        with loading_within(DEFAULT_LIMITS):
            _FILE().load(data)
    except ValidationError as failure:
        for keys, message in flatten(failure.messages):
            is_uses = keys[-1:] == ("uses",)
            yield (
                keys,
                'must be a list of modules\' names. Write it as ["network", "dns"].' if is_uses else message,
            )


def _dangling(data: Document) -> Iterator[tuple[Keys, str]]:
    """The names that the file uses, but doesn't declare."""
    declared = {"module": data.get("modules", {}), "environment": data.get("environments", {})}
    units = data.get("units", {})
    declared = {kind: {unit[kind]: {} for unit in units.values()} | own for kind, own in declared.items()}
    yield from _unit_problems(units, declared["module"])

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
    for key in ("ignore", "rules"):
        for index, text in enumerate(data.get(key, ())):
            yield from _pattern_problems((key, index), text, {"environment": ""})
    for index, table in enumerate(data.get("values", ())):
        yield from _pattern_problems(("values", index, "pattern"), table["pattern"], table)
        for kind in declared.keys() & table.keys():
            yield from check(("values", index, kind), kind, table[kind])
        if "modules" in table and ("module" in table or "{module}" in table["pattern"]):
            yield ("values", index, "modules"), "cannot be given for the files of one module. Remove it."


def _unit_problems(units: Document, modules: Document) -> Iterator[tuple[Keys, str]]:
    pairs: dict[tuple[str, str], str] = {}
    for path, unit in units.items():
        if (other := pairs.setdefault((unit["environment"], unit["module"]), path)) != path:
            yield ("units", path), f"has the same environment and module as {other}. Rename one of the two."
        if "path" in modules[unit["module"]]:
            yield (
                ("units", path, "module"),
                "names a module that has a path. A unit's is found by its source.",
            )


def _pattern_problems(keys: Keys, text: str, table: Document) -> Iterator[tuple[Keys, str]]:
    try:
        if "environment" not in {*PathPattern(text).placeholders, *table}:
            yield keys, 'tells no environment. Put {environment} in it, or add `environment = "prod"`.'
    except CommandError as failure:
        yield keys, f"has an unknown placeholder. {failure.detail}"


def _told(keys: Keys, message: str) -> tuple[str, str]:
    for theirs, ours in _WORDS.items():
        message = message.replace(theirs, ours)
    summary, _, detail = message.partition(". ")
    place = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
    return f'the key "{place}" {summary}', detail
