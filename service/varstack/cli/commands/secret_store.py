"""`varstack secret-store`: manage the outside stores that a `secret_ref` may point into."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import AllowanceBody, SecretStoreView
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import Client, connect, route
from varstack.cli.entry_input import read_content
from varstack.cli.failures import CommandError, ProblemError, file_error
from varstack.cli.options import (
    F,
    GroupWithDefault,
    combine_options,
    emergency_option,
    json_option,
    names_in,
    write_options,
)
from varstack.cli.output.results import Line, format_time, print_list, print_result, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.writes import change_heading, section, show_write
from varstack.model.secrets.stores import AuthMethod, Setting
from varstack.providers.secrets.kinds import KINDS, SETTINGS, credential_name

_METHODS = list({method: None for kind in KINDS.values() for method in kind.auth_methods if method.settings})
_name = click.argument("name", shell_complete=names_in("secret-stores"))


@click.group("secret-store", cls=GroupWithDefault)
def secret_store() -> None:
    """Manage the stores that a secret_ref may point into: Vault, AWS, Azure and Google Cloud.

    \b
    Example:
      varstack secret-store show vault
    """


@secret_store.command("list")
@json_option
def list_stores() -> None:
    """List the secret stores.

    \b
    Example:
      varstack secret-store list
    """
    items = list_all(connect(), route("secret-stores"))
    rows = (
        [
            item["name"],
            item["kind"],
            str(item.get(KINDS[item["kind"]].settings[0].name)),
            item["auth"]["method"],
            _allowed(item),
        ]
        for item in items
    )
    print_list(items, ("name", "kind", "where", "auth", "allows"), rows, "No secret stores.")


@secret_store.command()
@_name
@json_option
def show(name: str) -> None:
    """Show a store's settings, without its credentials.

    \b
    Example:
      varstack secret-store show vault
    """
    store = connect().get(route("secret-stores", name))
    changed = ["changed", f"revision {store['revision']}, {store['actor']}, {format_time(store['at'])}"]
    print_result(store, [[Styled(name, "strong")], *table([*_settings(store), changed], indent="  ")])


def _kind_options(function: F) -> F:
    """An option for each kind's settings and credentials. A secret is read from stdin, so has no option."""
    options = [
        click.option(
            _flag(name),
            metavar="FILE" if setting.format == "certificates" else None,
            help=setting.description,
        )
        for name, setting in SETTINGS.items()
    ]
    for method in _METHODS:
        secret = next((setting for setting in method.settings if setting.secret), None)
        for name, setting in _options_of(method).items():
            is_first = setting is method.settings[0]
            prompt = (
                f" The {secret.name.replace('_', ' ')} comes from stdin or a prompt."
                if secret and is_first
                else ""
            )
            options.append(
                click.option(_flag(name), is_flag=setting.secret, help=setting.description + prompt)
            )
    return combine_options(*options)(function)


def _options_of(method: AuthMethod) -> dict[str, Setting]:
    """A method's options by name. One that has only a secret gets a flag."""
    settings = [setting for setting in method.settings if not setting.secret] or method.settings
    return {credential_name(method, setting): setting for setting in settings}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@secret_store.command("set")
@_name
@click.option("--kind", type=click.Choice(list(KINDS)), help="A new store needs it.")
@click.option("--timeout", "timeout_seconds", type=int, help="Seconds for all the secrets of one fetch.")
@click.option(
    "--allow",
    metavar="ENVIRONMENTS=PATHS",
    multiple=True,
    help="Globs and prefixes, each split by commas. Together they replace those that it has.",
)
@_kind_options
@click.option(
    "--own-credentials", is_flag=True, help="Use the service's own, as a new store in a cloud does."
)
@write_options
@emergency_option
def set_store(name: str, allow: Sequence[str], **options: Any) -> None:
    """Create a store, or change what the options name. An empty value removes a setting.

    A credential is never an argument, where other users could see it.

    \b
    Examples:
      varstack secret-store set aws --kind aws-secrets-manager --region eu-west-1 --allow prod=apps/prod
      varstack secret-store set vault --kind vault-kv2 --url "$VAULT_ADDR" --role-id "$ROLE_ID" < secret-id
    """
    fields = {field: options.pop(field) for field in ("kind", *SETTINGS, "timeout_seconds")}
    given = {field: None if value == "" else value for field, value in fields.items() if value is not None}
    for field, setting in SETTINGS.items():
        if setting.format == "certificates" and given.get(field):
            given[field] = _read_pem(Path(str(given[field])))
    if allow:
        given["allow"] = list(map(_allowance, allow))
    client = connect()
    before = _find(client, name)
    kind = KINDS.get(given.get("kind") or (before["kind"] if before else ""))
    if not kind:
        raise click.UsageError(f"There is no store {name} yet. Give its --kind: {', '.join(KINDS)}.")
    kept = dict(before) if before and KINDS[before["kind"]].settings == kind.settings else {}
    auth = _take_auth(options)
    if auth is None and not kept and not kind.auth_method({}):
        flags = (_flag(next(iter(_options_of(method)))) for method in reversed(kind.auth_methods))
        raise click.UsageError(f"{kind.title} needs {' or '.join(flags)}.")
    body = kept | given | {"auth": kept.get("auth", {}) if auth is None else auth}
    condition = {"If-Match": f'"{before["revision"]}"'} if before else {"If-None-Match": "*"}
    after = client.write("PUT", route("secret-stores", name), body, condition, **options)
    show_write(after, section(change_heading(f"secret store {name}", before, after), list(_settings(after))))


@secret_store.command()
@_name
@write_options
@emergency_option
def delete(name: str, **writing: Any) -> None:
    """Delete a store. It needs --force if a fetch needs one of its secrets.

    \b
    Example:
      varstack secret-store delete vault
    """
    outcome = connect().delete(route("secret-stores", name), **writing)
    show_write(outcome, [change_heading(f"secret store {name}", {}, None)])


def _find(client: Client, name: str) -> SecretStoreView | None:
    try:
        return client.get(route("secret-stores", name))
    except ProblemError as refusal:
        if refusal.code == "not_found":
            return None
        raise


def _take_auth(options: dict[str, Any]) -> dict[str, str] | None:
    """The credentials that the options give, which are taken out of `options`. None if there are none."""
    given = {
        method: {
            setting.name: value
            for name, setting in _options_of(method).items()
            if (value := options.pop(name))
        }
        for method in _METHODS
    }
    chosen = [method for method in _METHODS if given[method]]
    uses_own = options.pop("own_credentials")
    if len(chosen) + uses_own > 1:
        flags = (_flag(next(iter(_options_of(method)))) for method in _METHODS)
        raise click.UsageError(f"Give only one of {', '.join(flags)}, --own-credentials.")
    if not chosen:
        return {} if uses_own else None
    method, auth = chosen[0], given[chosen[0]]
    flags_of = {setting.name: _flag(name) for name, setting in _options_of(method).items()}
    for setting in method.settings:
        if setting.required and not setting.secret and setting.name not in auth:
            raise click.UsageError(f"{flags_of[next(iter(auth))]} needs {flags_of[setting.name]}.")
    return auth | {setting.name: _read_secret(setting.name) for setting in method.settings if setting.secret}


def _read_secret(field: str) -> str:
    try:
        return str(read_content(field, "string")["value"])
    except CommandError as failure:
        if failure.code == "missing_value":
            raise CommandError(failure.code, f"stdin has no {field.replace('_', ' ')}") from None
        raise


def _read_pem(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as failure:
        raise file_error(path, failure) from None


def _allowance(text: str) -> AllowanceBody:
    environments, _, paths = text.partition("=")
    if not (environments and paths):
        raise click.UsageError("--allow looks like ENVIRONMENTS=PATHS, as in 'prod,prod-*=apps/prod'.")
    return {"environments": environments.split(","), "paths": paths.split(",")}


def _allowed(store: SecretStoreView) -> str:
    rules = (f"{','.join(rule['environments'])}={','.join(rule['paths'])}" for rule in store["allow"])
    return " ".join(rules) or "nothing"


def _settings(store: SecretStoreView) -> Iterator[Line]:
    yield ["kind", store["kind"]]
    for field, setting in SETTINGS.items():
        if value := store.get(field):
            yield [field, "its own" if setting.format == "certificates" else str(value)]
    yield ["timeout", f"{store['timeout_seconds']} s"]
    yield ["auth", " ".join(str(value) for field, value in store["auth"].items() if field != "redacted")]
    yield ["allows", _allowed(store)]
