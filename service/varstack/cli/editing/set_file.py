"""A set as the text of a tfvars file, and what an edit of that text changes."""

import hashlib
from collections.abc import Collection, Iterable, Mapping

from varstack.cli.api_types import EntryBody, EntryView
from varstack.engine.importing.reader import Imported, read_import
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution.inputs import JsonContent
from varstack.engine.syntax.writer import write_expression
from varstack.engine.values.json import from_json
from varstack.model.sets.entries import encode_content

# By name, the digests of a value and of its comment.
Fingerprints = Mapping[str, list[str]]


def set_text(place: str, entries: Mapping[str, EntryView], expressions: Collection[str]) -> str:
    """The set as a tfvars file. Raw text is shown as a string, unless its name is in `expressions`."""
    secrets = [name for name, entry in entries.items() if entry["sensitive"]]
    head = [f"# The set {place}. Remove a line to remove its value. A comment above one is its description."]
    if secrets:
        head.append(f"# These secrets are not shown, and stay as they are: {', '.join(secrets)}")
    if patches := [name for name, entry in entries.items() if "patch" in entry]:
        head.append(f"# These cover only parts of a value, and stay as they are: {', '.join(patches)}")
    if computed := [name for name, entry in entries.items() if "expr" in entry and name not in secrets]:
        head.append(f"# These are expressions, and stay as they are: {', '.join(computed)}")
    blocks = ["\n".join(head)]
    for name, entry in entries.items():
        if name not in secrets and name not in patches and name not in computed:
            comment = "".join(f"# {line}".rstrip() + "\n" for line in entry["description"].splitlines())
            blocks.append(f"{comment}{name} = {_expression(entry, name in expressions).strip()}")
    return "\n\n".join(blocks) + "\n"


def read_text(filename: str, data: bytes) -> list[Imported]:
    """The variables of the edited file. Raises DiagnosticError."""
    return list(read_import(filename, data, DEFAULT_LIMITS))


def fingerprints(variables: Iterable[Imported]) -> Fingerprints:
    return {
        variable.name: [_digest(encode_content(variable.content)), _digest(variable.comment.encode())]
        for variable in variables
    }


def edits(
    shown: Fingerprints, variables: list[Imported], raw_strings: Collection[str]
) -> dict[str, EntryBody | None]:
    """The entries that the edit changed, or None for one removed.

    A string in `raw_strings` stays raw text.
    """
    now = fingerprints(variables)
    changed: dict[str, EntryBody | None] = dict.fromkeys(shown.keys() - now.keys())
    for variable in variables:
        value, comment = shown.get(variable.name, ["", _digest(b"")])
        entry: EntryBody = {}
        if now[variable.name][0] != value:
            entry = _content(variable, variable.name in raw_strings)
        if now[variable.name][1] != comment:
            # A secret's comment would be kept in the clear, and the service knows which names are secret.
            entry["description" if variable.name in shown else "comment"] = variable.comment
        if entry:
            changed[variable.name] = entry
    return changed


def _content(imported: Imported, was_raw: bool) -> EntryBody:
    if not isinstance(imported.content, JsonContent):
        return {"hcl": imported.content.text}
    data = imported.content.data
    return {"raw": data} if was_raw and isinstance(data, str) else {"value": data}


def _expression(entry: EntryView, raw_is_expression: bool) -> str:
    if "hcl" in entry or raw_is_expression:
        return str(entry.get("hcl", entry.get("raw"))).replace("\r\n", "\n")
    data = entry.get("value", entry.get("raw"))
    return write_expression(from_json(data, DEFAULT_LIMITS))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
