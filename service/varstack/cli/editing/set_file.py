"""A set as the text of a tfvars file, and what an edit of that text changes."""

import hashlib
from collections.abc import Collection, Iterable, Mapping

from varstack.engine.importing.reader import Imported, read_import
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.resolution.inputs import JsonContent
from varstack.engine.syntax.writer import write_expression
from varstack.engine.values.json import from_json
from varstack.model.exact_json import Document
from varstack.model.sets.entries import encode_content

# By name, the digests of a value and of its comment.
Shown = Mapping[str, list[str]]


def set_text(place: str, entries: Mapping[str, Document], expressions: Collection[str]) -> str:
    """`expressions` are the names whose raw text is one. Any other raw text is shown as a string."""
    secrets = [name for name, entry in entries.items() if entry["sensitive"]]
    head = [f"# The set {place}. Remove a line to remove its value. A comment above one is its description."]
    if secrets:
        head.append(f"# These secrets are not shown, and stay as they are: {', '.join(secrets)}")
    if patches := [name for name, entry in entries.items() if "patch" in entry]:
        head.append(f"# These cover only parts of a value, and stay as they are: {', '.join(patches)}")
    blocks = ["\n".join(head)]
    for name, entry in entries.items():
        if name not in secrets and name not in patches:
            comment = "".join(f"# {line}".rstrip() + "\n" for line in entry["description"].splitlines())
            blocks.append(f"{comment}{name} = {_expression(entry, name in expressions).strip()}")
    return "\n\n".join(blocks) + "\n"


def read_text(filename: str, data: bytes) -> list[Imported]:
    """Raises DiagnosticError."""
    return list(read_import(filename, data, DEFAULT_LIMITS))


def fingerprints(variables: Iterable[Imported]) -> Shown:
    return {
        found.name: [_digest(encode_content(found.content)), _digest(found.comment.encode())]
        for found in variables
    }


def edits(
    shown: Shown, variables: list[Imported], raw_strings: Collection[str]
) -> dict[str, Document | None]:
    """Only what differs from what was shown. A string stays raw text where it was one of `raw_strings`."""
    now = fingerprints(variables)
    changed: dict[str, Document | None] = dict.fromkeys(shown.keys() - now.keys())
    for found in variables:
        (value, comment), entry = shown.get(found.name, ["", _digest(b"")]), {}
        if now[found.name][0] != value:
            entry = _content(found, found.name in raw_strings)
        if now[found.name][1] != comment:
            # A secret's comment would be kept in the clear, and the service knows which names are secret.
            entry |= {"description" if found.name in shown else "comment": found.comment}
        if entry:
            changed[found.name] = entry
    return changed


def _content(found: Imported, was_raw: bool) -> Document:
    if not isinstance(found.content, JsonContent):
        return {"hcl": found.content.text}
    return {"raw" if was_raw and isinstance(found.content.data, str) else "value": found.content.data}


def _expression(entry: Document, raw_is_expression: bool) -> str:
    if "hcl" in entry or raw_is_expression:
        return str(entry.get("hcl", entry.get("raw"))).replace("\r\n", "\n")
    data = entry.get("value", entry.get("raw"))
    return write_expression(from_json(data, DEFAULT_LIMITS))


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
