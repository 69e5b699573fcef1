"""An entry as a row of fields, and a row's edits as the entry of a PATCH."""

import re
from dataclasses import asdict
from enum import StrEnum
from typing import Any

import msgspec

from varstack.api.bodies import InvalidJsonError, parse_json
from varstack.console.editing.revisions import Fields, edits
from varstack.console.formatting import json_block, local_time, reference_text
from varstack.console.forms import ON, Form, whole_number
from varstack.engine.codes import DiagnosticCode
from varstack.engine.limits import Limits
from varstack.model.refusals import Code, RefusalError, error, refusal_of
from varstack.operations.views.modules import DeclarationView
from varstack.operations.views.sets import EntryView


class Syntax(StrEnum):
    """How a row's text is read. `text` and `json` both store a `value`."""

    DECLARED = "declared"
    TEXT = "text"
    JSON = "json"
    HCL = "hcl"
    RAW = "raw"
    EXPR = "expr"
    SECRET_REF = "secret_ref"


# `retype` marks a row whose secret was typed, and then left out of the page that came back.
BLANK: Fields = {
    **dict.fromkeys(("name", "text", "description", "sensitive", "merge", "remove", "retype", "ends"), ""),
    "syntax": Syntax.DECLARED,
}
_SYNTAX_OF_TYPE = {"string": Syntax.TEXT, "number": Syntax.JSON, "bool": Syntax.JSON}
# A string with one of these is shown as JSON, where it is escaped: a text field would lose or hide it.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REFERENCE = re.compile(r"(?P<store>[^:\s]+):(?P<path>[^#@\s]+)(#(?P<key>[^@\n]+))?(@(?P<version>\S+))?")


def row_of(name: str, entry: EntryView) -> Fields:
    syntax, text = _content(entry)
    flags = {
        "sensitive": ON * entry.sensitive,
        "merge": ON * entry.merge,
        "ends": local_time(entry.expires_at),
    }
    return {**BLANK, **flags, "name": name, "syntax": syntax, "text": text, "description": entry.description}


def typed_row(form: Form, key: str) -> Fields:
    row = {part: form[f"{part}:{key}"] for part in BLANK}
    return row | {"name": row["name"].strip(), "ends": local_time(row["ends"]) or row["ends"]}


def row_edits(shown: str, typed: Fields) -> dict[str, str]:
    """Text and syntax go together, so that neither is ever laid over another version's other half."""
    changed = edits(shown, typed)
    if changed.keys() & {"syntax", "text"}:
        changed |= {"syntax": typed["syntax"], "text": typed["text"]}
    return changed


def entry_patch(
    name: str, changed: Fields, declared: DeclarationView | None, secret: bool, limits: Limits
) -> dict[str, Any] | None:
    """Only what was changed, or None to remove the entry. A secret's empty field keeps the stored value."""
    if changed.get("remove"):
        return None
    patch: dict[str, Any] = {flag: bool(changed[flag]) for flag in ("sensitive", "merge") if flag in changed}
    if "description" in changed:
        patch["description"] = changed["description"]
    if "ends" in changed:
        patch["expires_at"] = changed["ends"] or None
    text = changed.get("text")
    if changed.get("retype") and not text:
        raise invalid_row(name, "needs its value typed again", "A secret is never sent back to the browser.")
    if text is None or (secret and not text):
        return patch
    return patch | content_of(name, _syntax(name, changed["syntax"], declared), text, secret, limits)


def invalid_row(name: str, fault: str, remedy: str) -> RefusalError:
    subject = f'"{name}"' if name else "A new entry"
    return refusal_of(
        Code.INVALID_ENTRY, [error(DiagnosticCode.INVALID_ENTRY, f"{subject} {fault}", remedy, name)]
    )


def text_of(value: object) -> tuple[Syntax, str]:
    if isinstance(value, str) and not _CONTROL.search(value):
        return Syntax.TEXT, value
    return Syntax.JSON, json_block(value)


def _content(entry: EntryView) -> tuple[Syntax, str]:
    if isinstance(entry.value, msgspec.Raw):
        return text_of(
            msgspec.json.decode(entry.value) if bytes(entry.value).startswith(b'"') else entry.value
        )
    if entry.secret_ref:
        short = reference_text(entry.secret_ref)
        is_exact = _reference(short) == {
            part: given for part, given in asdict(entry.secret_ref).items() if given is not None
        }
        return Syntax.SECRET_REF, short if is_exact else json_block(entry.secret_ref)
    if entry.expr is not None:
        return Syntax.EXPR, entry.expr
    if entry.hcl is not None:
        return Syntax.HCL, entry.hcl
    return (Syntax.DECLARED, "") if entry.raw is None else (Syntax.RAW, entry.raw)


def _reference(text: str) -> dict[str, str | int] | None:
    match = _REFERENCE.fullmatch(text)
    parts = match.groupdict().items() if match else ()
    return {
        part: whole_number(given) if part == "version" else given for part, given in parts if given
    } or None


def _syntax(name: str, chosen: str, declared: DeclarationView | None) -> Syntax:
    if chosen not in set(Syntax):
        raise invalid_row(name, "has an unknown syntax", f"Choose one of {', '.join(Syntax)}.")
    if chosen != Syntax.DECLARED:
        return Syntax(chosen)
    return _SYNTAX_OF_TYPE.get(declared.type, Syntax.HCL) if declared else Syntax.RAW


def content_of(name: str, syntax: Syntax, text: str, secret: bool, limits: Limits) -> dict[str, object]:
    if syntax is Syntax.TEXT:
        return {"value": text}
    if syntax in (Syntax.HCL, Syntax.RAW, Syntax.EXPR):
        return {syntax.value: text}
    if syntax is Syntax.SECRET_REF and not text.lstrip().startswith("{"):
        if reference := _reference(text.strip()):
            return {syntax.value: reference}
        raise invalid_row(name, "is not a reference", "Write it as store:path#key, with @version if need be.")
    try:
        data = parse_json(text.encode(), limits)
    except RefusalError as refusal:
        # The cause may name a key inside the value.
        cause = (
            "" if secret else f"{refusal.cause}." if isinstance(refusal, InvalidJsonError) else refusal.detail
        )
        remedy = f"{cause[:1].upper()}{cause[1:]} For a plain string, choose Text.".strip()
        raise invalid_row(name, "is not valid JSON", remedy) from None
    return {"value" if syntax is Syntax.JSON else syntax.value: data}
