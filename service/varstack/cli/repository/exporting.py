"""An export as a repository: `envs/{environment}/{set}.tfvars`, and a `varstack.toml` that `sync` reads."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import Client, route
from varstack.cli.failures import CommandError, file_error
from varstack.cli.local_engine import local_limits
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.values import SET_DEFAULTS
from varstack.cli.private_files import PRIVATE
from varstack.cli.repository.toml_file import FILENAME
from varstack.cli.repository.toml_writing import TomlWriter
from varstack.cli.repository.value_files import EXPRESSIONS
from varstack.cli.transfer.contents import Contents, owner_of
from varstack.engine.budget import Budget
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.resolution.tfvars import parse_tfvars, read_tfvars
from varstack.engine.syntax.writer import write_expression
from varstack.engine.values.json import from_json
from varstack.model.exact_json import Document
from varstack.model.names import EVERYTHING, LATEST, matches

_FOLDER = "envs"
_BARE = {"number": re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?"), "bool": re.compile("true|false")}


def check_tfvars_destination(folder: Path) -> None:
    """Refuse a folder that has these files already. People go on to edit them, so they are never replaced."""
    for name in (FILENAME, _FOLDER):
        if os.path.lexists(folder / name):
            raise CommandError("folder_in_use", f"{folder / name} is there already", "Give a new folder.")


def write_tfvars_export(
    client: Client, folder: Path, contents: Contents, managed_by: str, private: bool
) -> None:
    types = _DeclaredTypes(client, contents)
    sets = {
        place: variable_set
        for place, variable_set in contents.sets.items()
        if not (
            variable_set["variables"]
            and all("expires_at" in entry for entry in variable_set["variables"].values())
        )
    }
    files = {
        Path(_FOLDER, f"{place}.tfvars"): _tfvars(place, variable_set, types)
        for place, variable_set in sets.items()
    }
    files |= {
        Path(_FOLDER, f"{place}{EXPRESSIONS}"): text
        for place, variable_set in sets.items()
        if (text := _expressions(variable_set))
    }
    files[Path(FILENAME)] = _config(Contents(contents.environments, sets), managed_by)
    try:
        folder.mkdir(0o700 if private else 0o777, parents=True, exist_ok=True)
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).touch(PRIVATE if private else 0o666, exist_ok=False)
            (folder / path).write_bytes(text.encode())
    except OSError as failure:
        raise file_error(failure.filename or folder, failure, "write") from None


class _DeclaredTypes:
    """The types that modules declare.

    They decide how raw text is written, since a tfvars file has no form for it.
    """

    def __init__(self, client: Client, contents: Contents) -> None:
        self._client, self._contents = client, contents
        self._modules = cache(lambda: [module["name"] for module in list_all(client, route("modules"))])
        self._of_version = cache(self._fetch)

    def of(self, place: str, name: str) -> set[str]:
        pins = self._contents.environments[owner_of(place)]["uses"]
        globs = self._contents.sets[place]["modules"] or EVERYTHING
        modules = [module for module in pins or self._modules() if matches(globs, module)]
        declared = (self._of_version(module, pins.get(module, LATEST)) for module in modules)
        return {types[name] for types in declared if name in types}

    def _fetch(self, module: str, version: str) -> dict[str, str]:
        uploaded = self._client.get(route("modules", module, "versions", version))
        untyped = {
            diagnostic.get("variable")
            for diagnostic in uploaded["diagnostics"]
            if diagnostic["code"] == "missing_type"
        }
        return {
            name: "string" if name in untyped else declaration["type"]
            for name, declaration in uploaded["variables"].items()
        }


def _tfvars(place: str, variable_set: Document, types: _DeclaredTypes) -> str:
    parts = []
    for name, entry in variable_set["variables"].items():
        if not _is_written(entry):
            what = "a temporary value" if "expires_at" in entry else "a secret"
            parts.append(_comment(f"Left out: {name}, which is {what}."))
        elif "expr" not in entry:
            text = _raw(place, name, entry["raw"], types) if "raw" in entry else _expression(entry)
            parts.append(_assignment(name, text, entry))
    return "\n".join(parts)


def _expressions(variable_set: Document) -> str:
    """The text of the set's file of expressions. Empty if it has none."""
    return "\n".join(
        _assignment(name, _after_equals(entry["expr"]), entry)
        for name, entry in variable_set["variables"].items()
        if "expr" in entry and _is_written(entry)
    )


def _assignment(name: str, text: str, entry: Document) -> str:
    return f"{_comment(entry.get('description', ''))}{name} = {text}\n"


def _is_written(entry: Document) -> bool:
    return bool(entry.keys() & {"value", "hcl", "raw", "expr"}) and "expires_at" not in entry


def _comment(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())


def _expression(entry: Document) -> str:
    limits = local_limits()
    if "value" in entry:
        return write_expression(from_json(entry["value"], limits), limits)
    return _after_equals(entry["hcl"])


def _after_equals(expression: str) -> str:
    """The expression as it was written, unless it has line breaks that only a -var allows."""
    text = expression.strip()
    with suppress(DiagnosticError):
        if list(parse_tfvars("a.tfvars", f"a = {text}\n", Budget(local_limits()))) == ["a"]:
            return text
    return f"(\n{text}\n)"


def _raw(place: str, name: str, text: str, types: _DeclaredTypes) -> str:
    declared = types.of(place, name)
    primitive = declared & {"string", *_BARE}
    if declared - primitive and not primitive:
        with suppress(DiagnosticError):
            written = _expression({"hcl": text})
            read_tfvars("a.tfvars", f"a = {written}\n", local_limits())
            return written
    elif declared - primitive:
        summary = f"{name} in {place} is written as a string, but some modules read it as an expression"
        warn("ambiguous_type", summary, "Give each of them a value of its own.")
    elif len(declared) == 1 and (bare := _BARE.get(min(declared))) and bare.fullmatch(text):
        return text
    return _expression({"value": text})


def _config(contents: Contents, managed_by: str) -> str:
    writer = TomlWriter()
    writer.setting(
        "managed_by", managed_by, ["Make this the address of the repository that keeps these files."]
    )
    writer.comment(
        "Each module is used at the version that was pushed. To sync its files too, "
        "add it as [modules.NAME] with a path, and make `uses` a list of names."
    )
    parents = {parent for settings in contents.environments.values() for parent in settings["inherits"]}
    for name in sorted({*parents, *contents.environments}):
        writer.table("environments", name, _given(contents.environments.get(name, {})))
    by_name: dict[str, dict[str, Document]] = {}
    for place, variable_set in contents.sets.items():
        environment, _, name = place.partition("/")
        for ending in (".tfvars", EXPRESSIONS) if _expressions(variable_set) else (".tfvars",):
            by_name.setdefault(f"{name}{ending}", {})[environment] = {
                "set": None if name == "main" else name,
                **_rule(variable_set),
            }
    for name, rules in sorted(by_name.items()):
        first, *others = rules.values()
        if all(other == first for other in others):
            writer.values({"pattern": f"{_FOLDER}/{{environment}}/{name}", **first})
            continue
        for environment, rule in rules.items():
            writer.values({"pattern": f"{_FOLDER}/{environment}/{name}", "environment": environment, **rule})
    return writer.text()


def _given(settings: Document) -> Document:
    parts = {key: _given(value) if isinstance(value, dict) else value for key, value in settings.items()}
    return {key: value for key, value in parts.items() if value}


def _rule(variable_set: Document) -> Document:
    entries = {name: entry for name, entry in variable_set["variables"].items() if _is_written(entry)}
    traits = {
        trait: [name for name in entries if entries[name].get(trait)] for trait in ("sensitive", "merge")
    }
    settings = {
        key: variable_set[key] for key, default in SET_DEFAULTS.items() if variable_set[key] != default
    }
    # Without `modules`, a sync would narrow it to those that the file's environments use.
    return settings | {"modules": variable_set["modules"] or list(EVERYTHING)} | traits
