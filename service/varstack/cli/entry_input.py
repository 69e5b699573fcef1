"""The values that `varstack set` is given: as arguments, on stdin, at a prompt, or as an address."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import cast

import click

from varstack.cli.api_types import EntryBody, SecretRefBody, ValuesBody
from varstack.cli.failures import CommandError
from varstack.cli.output.terminal import is_terminal, printable
from varstack.cli.value_paths import ValuePath, split_target
from varstack.model import exact_json
from varstack.model.exact_json import Document

FORMS = {"raw": "raw", "string": "value", "json": "value", "hcl": "hcl", "expr": "expr"}


def assignments(words: Sequence[str]) -> list[tuple[ValuePath, str]]:
    """Each path with its text, from the arguments. It is empty for a name alone.

    No message quotes an argument, which may be a secret.
    """
    # With a "=" in the second word, the first is more likely an environment that lacks its -e.
    if len(words) == 2 and not any("=" in word for word in words):
        return [(split_target(words[0])[0], words[1])]
    pairs = [split_target(word) for word in words]
    given = [(target, text) for target, text in pairs if text is not None]
    if len(given) < len(words) and len(words) > 1:
        raise click.UsageError("Write each value as NAME=VALUE, in quotes if it has spaces.")
    whole = [target.name for target, _ in given if not target.pointer]
    if any(target.name in whole for target, _ in given if target.pointer) or len(set(whole)) < len(whole):
        raise click.UsageError("A name is given twice.")
    return given


def entries_of(contents: Sequence[tuple[ValuePath, Mapping[str, object]]]) -> dict[str, EntryBody]:
    """The entries by name. The paths into one value make one patch."""
    entries: dict[str, Document] = {}
    for target, content in contents:
        if not target.pointer:
            entries[target.name] = dict(content)
            continue
        if "expr" in content:
            raise click.UsageError("An expression gives a whole value, not a path into one.")
        entry = entries.setdefault(target.name, {"patch": []})
        entry["patch"].append(
            target.setting({form: text for form, text in content.items() if form in FORMS.values()})
        )
        entry |= {name: flag for name, flag in content.items() if name not in FORMS.values()}
    return cast(dict[str, EntryBody], entries)


def values_body(
    entries: Mapping[str, EntryBody | None], module: str | None, set_name: str | None
) -> ValuesBody:
    """The body of a write for which the service chooses the sets, unless one is named."""
    body: ValuesBody = {"variables": dict(entries)}
    if module:
        body["module"] = module
    if set_name:
        body["set"] = set_name
    return body


def content_from(name: str, text: str, form: str) -> EntryBody:
    try:
        return cast(EntryBody, {FORMS[form]: exact_json.read_document(text) if form == "json" else text})
    except ValueError as failure:
        raise CommandError("invalid_json", f"the value of {name} is not valid JSON", str(failure)) from None


def read_content(name: str, form: str) -> EntryBody:
    """Read a value from stdin or a hidden prompt.

    One line loses its line ending, and several stay as they are.
    """
    if is_terminal(sys.stdin):
        text = click.prompt(
            f"Secret value of {printable(name)}", hide_input=True, confirmation_prompt="Again", err=True
        )
        return {**content_from(name, text, form), "sensitive": True}
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig") if sys.stdin else ""
    except UnicodeDecodeError:
        raise CommandError(
            "invalid_encoding", "stdin is not valid UTF-8", "Encode it, as with base64."
        ) from None
    if text.endswith("\n") and text.count("\n") == 1:
        text = text.removesuffix("\n").removesuffix("\r")
    if not text:
        raise CommandError(
            "missing_value", f"stdin has no value for {name}", f"For an empty one, write {name}="
        )
    return content_from(name, text, form)


def reference_from(text: str, version: str | None) -> SecretRefBody:
    store, _, address = text.partition(":")
    path, mark, key = address.partition("#")
    if not (store and path) or (mark and not key):
        raise click.UsageError("--secret-ref looks like STORE:PATH#KEY, as in vault:apps/prod#password.")
    # Secrets Manager's ids are longer, and may be all digits.
    number = re.fullmatch("[0-9]{1,16}", version or "")
    return {
        "store": store,
        "path": path,
        "key": key or None,
        "version": int(number[0]) if number else version,
    }
