"""`varstack set` and `varstack unset`."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import click

from varstack.cli import documents
from varstack.cli.client.lookups import all_of, find_set, set_route
from varstack.cli.client.service import Client, connect, route
from varstack.cli.documents import Document
from varstack.cli.failures import CommandError
from varstack.cli.options import environment_option, module_option, names_in, set_option, write_options
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.terminal import is_terminal, printable
from varstack.cli.output.values import Words
from varstack.cli.output.writes import set_lines, show_write
from varstack.cli.placing import by_set
from varstack.engine.suggestions import did_you_mean

_FIELDS = {"raw": "raw", "string": "value", "json": "value", "hcl": "hcl"}


@click.command("set")
@click.argument(
    "words", metavar="NAME=VALUE... | NAME", nargs=-1, required=True, shell_complete=names_in("variables")
)
@environment_option()
@module_option(required=False, text="Without --set, write where this module gets the name from.")
@set_option
@click.option(
    "--as",
    "form",
    type=click.Choice(list(_FIELDS)),
    default="raw",
    help="How to read the value. By default, raw: by the declared type, as -var is.",
)
@click.option(
    "--sensitive", "--secret", is_flag=True, default=None, help="Mark the name sensitive, for good."
)
@click.option("--secret-ref", metavar="STORE:PATH#KEY", help="Store the address of a secret, not a value.")
@click.option("--secret-version", type=click.IntRange(min=1), help="The version of that secret.")
@click.option("--keep", is_flag=True, help="Keep the stored value, and change only what the options say.")
@click.option("--description", help="A note on the entry.")
@click.option("--merge/--no-merge", default=None, help="Merge its map over the value beneath it.")
@write_options
def set_variable(
    words: Sequence[str],
    environment: str,
    module: str | None,
    set_name: str,
    form: str,
    secret_ref: str | None,
    secret_version: int | None,
    keep: bool,
    **options: Any,
) -> None:
    """Store values. The set is made if need be.

    A NAME alone takes its value from stdin, or as a secret from a hidden prompt. A secret is never taken from
    the command line.

    \b
    Examples:
      varstack set -e prod replicas=3 'zones=["a", "b"]'
      varstack set -e prod db_password --sensitive < password.txt
      varstack set -e prod api_key --secret-ref 'vault:apps/prod#key'
    """
    client = connect()
    fields = {
        name: value
        for name in ("sensitive", "description", "merge")
        if (value := options.pop(name)) is not None
    }
    texts = _assignments(words)
    if secret_version and not secret_ref:
        raise click.UsageError("--secret-version needs --secret-ref.")
    if bool(texts) + keep + bool(secret_ref) > 1:
        raise click.UsageError("Give only one of a value, --secret-ref and --keep.")
    if texts and fields.get("sensitive"):
        raise _on_command_line(next(iter(texts)))
    if texts:
        contents = {name: _content(name, text, form) for name, text in texts.items()}
    elif secret_ref:
        contents = {words[0]: {"secret_ref": _reference(secret_ref, secret_version)}}
    else:
        contents = {words[0]: {"redacted": True} if keep else _read_content(words[0], form)}
    placed = by_set(client, environment, module, set_name, contents)
    before = {f"{environment}/{home}": find_set(client, environment, home) for home in placed}
    sets = {
        f"{environment}/{home}": {"variables": {name: contents[name] | fields for name in names}}
        for home, names in placed.items()
    }
    if texts:
        _refuse_secrets(client, sets)
    outcome = client.write("POST", route("changes"), {"sets": sets}, **options)
    # The write is done, so a failure of this courtesy must not look like a failure of the write.
    with suppress(CommandError):
        _warn_if_undeclared(client, outcome, list(contents), module)
    piped = not (texts or secret_ref or keep)
    after = {
        place: _without_value(found, words[0]) if piped else found for place, found in outcome["sets"].items()
    }
    show_write(outcome, (line for place in after for line in set_lines(place, before[place], after[place])))


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True, shell_complete=names_in("variables"))
@environment_option()
@module_option(required=False, text="Without --set, remove it where this module gets it from.")
@set_option
@write_options
def unset(names: Sequence[str], environment: str, module: str | None, set_name: str, **writing: Any) -> None:
    """Remove stored values. Their history stays.

    \b
    Example:
      varstack unset -e prod replicas --message "Back to the default"
    """
    client = connect()
    before: dict[str, Document] = {}
    sets: dict[str, Document] = {}
    for home, held in by_set(client, environment, module, set_name, names).items():
        place = f"{environment}/{home}"
        before[place], sets[place] = (
            client.get(set_route(environment, home)),
            {"variables": dict.fromkeys(held)},
        )
        for name in held:
            if name not in before[place]["variables"]:
                warn("not_stored", f'{place} has no "{name}"', did_you_mean(name, before[place]["variables"]))
    if len(sets) == 1:
        outcome = client.write("PATCH", set_route(environment, home), sets[place], **writing)
        after = {place: outcome}
    else:
        outcome = client.write("POST", route("changes"), {"sets": sets}, **writing)
        after = outcome["sets"]
    show_write(outcome, (line for place in after for line in set_lines(place, before[place], after[place])))


def _assignments(words: Sequence[str]) -> dict[str, str]:
    """Empty for a name alone. No message quotes a word, which may be a secret."""
    # With a "=" in the second word, the first is more likely an environment that lacks its -e.
    if len(words) <= 2 and not any("=" in word for word in words):
        return {words[0]: words[1]} if words[1:] else {}
    if not all("=" in word for word in words):
        raise click.UsageError("Write each value as NAME=VALUE, in quotes if it has spaces.")
    texts = {name: text for name, _, text in (word.partition("=") for word in words)}
    if len(texts) < len(words):
        raise click.UsageError("A name is given twice.")
    return texts


def _content(name: str, text: str, form: str) -> Document:
    try:
        return {_FIELDS[form]: documents.loads(text) if form == "json" else text}
    except ValueError as failure:
        raise CommandError("invalid_json", f"the value of {name} is not valid JSON", str(failure)) from None


def _read_content(name: str, form: str) -> Document:
    """One line loses its line ending, as from `echo`. Several, such as a key file's, stay as they are."""
    if is_terminal(sys.stdin):
        text = click.prompt(
            f"Secret value of {printable(name)}", hide_input=True, confirmation_prompt="Again", err=True
        )
        return {**_content(name, text, form), "sensitive": True}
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
    return _content(name, text, form)


def _without_value(found: Document, name: str) -> Document:
    """What was piped in may be a secret that nothing has marked as one, so it isn't printed back."""
    entry = found["variables"][name]
    if not entry["sensitive"]:
        entry = entry | {"value": Words("(from stdin, and not marked sensitive)")}
    return found | {"variables": found["variables"] | {name: entry}}


def _reference(text: str, version: int | None) -> Document:
    store, _, address = text.partition(":")
    path, _, key = address.partition("#")
    if not (store and path and key):
        raise click.UsageError("--secret-ref looks like STORE:PATH#KEY, as in vault:apps/prod#password.")
    return {"store": store, "path": path, "key": key, "version": version}


def _refuse_secrets(client: Client, sets: Mapping[str, Document]) -> None:
    """A name may be sensitive by a module's declaration, which only a trial of the write tells."""
    trial = client.write("POST", route("changes"), {"sets": sets}, dry_run=True, force=True)
    for place, after in trial["sets"].items():
        for name in sets[place]["variables"]:
            if after["variables"][name]["sensitive"]:
                raise _on_command_line(name)


def _on_command_line(name: str) -> CommandError:
    detail = (
        "Shell history and other processes can see it there. Give the name alone, and type or pipe the value."
    )
    return CommandError(
        "secret_in_arguments", f'"{name}" is sensitive, but its value is on the command line', detail
    )


def _warn_if_undeclared(client: Client, outcome: Document, names: Sequence[str], module: str | None) -> None:
    effects = (effect for effect in outcome["impact"] if module in (None, effect["module"]))
    effective = {change["variable"] for effect in effects for change in effect["changes"]}
    for name in (name for name in names if name not in effective):
        declared = client.get(route("variables", name))["declared"]
        if not any(module in (None, place["module"]) for place in declared):
            known = (item["name"] for item in all_of(client, route("variables")) if item["name"] != name)
            summary = f'"{name}" is not declared by {module or "any uploaded module"}'
            warn("undeclared", summary, did_you_mean(name, known))
