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
from varstack.cli.options import GroupWithDefault, emergency_option, json_option, names_in, write_options
from varstack.cli.output.results import Line, format_time, print_list, print_result, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.writes import change_heading, section, show_write
from varstack.model.exact_json import Document

_VAULT = "vault-kv2"
_KINDS = (_VAULT, "aws-secrets-manager", "aws-ssm")
_PLACES = ("url", "mount", "namespace", "region", "endpoint_url")
_CLEARABLE = ("namespace", "endpoint_url")
_name = click.argument("name", shell_complete=names_in("secret-stores"))


@click.group("secret-store", cls=GroupWithDefault)
def secret_store() -> None:
    """Manage the stores that a secret_ref may point into: Vault and AWS.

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
            item.get("url") or item["region"],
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


@secret_store.command("set")
@_name
@click.option("--kind", type=click.Choice(_KINDS), help="A new store needs it.")
@click.option("--url", help="Vault's address.")
@click.option("--mount", help="Where Vault's KV engine is: secret by default.")
@click.option("--namespace", help="Vault's namespace. An empty one removes it.")
@click.option("--ca-cert", metavar="FILE", help="Vault's CA, as PEM. An empty name removes it.")
@click.option("--region", help="AWS's region.")
@click.option("--endpoint-url", help="In place of the region's endpoint. An empty one removes it.")
@click.option("--timeout", "timeout_seconds", type=int, help="Seconds for all the secrets of one fetch.")
@click.option(
    "--allow",
    metavar="ENVIRONMENTS=PATHS",
    multiple=True,
    help="Globs and prefixes, each split by commas. Together they replace those that it has.",
)
@click.option("--token", is_flag=True, help="Use a Vault token, from stdin or a prompt.")
@click.option("--role-id", help="Use this AppRole. Its secret id comes from stdin or a prompt.")
@click.option("--approle-mount", help="Where AppRole is: approle by default.")
@click.option("--own-credentials", is_flag=True, help="Use the service's own in AWS, as a new store does.")
@click.option("--role-arn", help="Assume this AWS role.")
@click.option("--access-key-id", help="Use this AWS key. Its secret comes from stdin or a prompt.")
@write_options
@emergency_option
def set_store(name: str, allow: Sequence[str], ca_cert: str | None, **options: Any) -> None:
    """Create a store, or change what the options name.

    A credential is never an argument, where other users could see it.

    \b
    Examples:
      varstack secret-store set aws --kind aws-secrets-manager --region eu-west-1 --allow prod=apps/prod
      varstack secret-store set vault --kind vault-kv2 --url "$VAULT_ADDR" --role-id "$ROLE_ID" < secret-id
    """
    fields = {field: options.pop(field) for field in ("kind", *_PLACES, "timeout_seconds")}
    given = {field: value for field, value in fields.items() if value is not None}
    given |= {field: None for field in _CLEARABLE if given.get(field) == ""}
    if ca_cert is not None:
        given["ca_cert"] = _read_pem(Path(ca_cert)) if ca_cert else None
    if allow:
        given["allow"] = list(map(_allowance, allow))
    client = connect()
    before = _find(client, name)
    kind = given.get("kind") or (before and before["kind"])
    if not kind:
        raise click.UsageError(f"There is no store {name} yet. Give its --kind: {', '.join(_KINDS)}.")
    kept = dict(before) if before and (before["kind"] == _VAULT) == (kind == _VAULT) else {}
    auth = _take_auth(options)
    if auth is None and not kept and kind == _VAULT:
        raise click.UsageError("Vault needs --token or --role-id.")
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


def _take_auth(options: dict[str, Any]) -> Document | None:
    """The credentials that the options give, which are taken out of `options`. None if there are none."""
    ways = {
        way: options.pop(way) for way in ("token", "role_id", "own_credentials", "role_arn", "access_key_id")
    }
    chosen = {way: value for way, value in ways.items() if value not in (None, False)}
    mount = options.pop("approle_mount")
    if len(chosen) > 1:
        raise click.UsageError(f"Give only one of {', '.join('--' + way.replace('_', '-') for way in ways)}.")
    if mount is not None and "role_id" not in chosen:
        raise click.UsageError("--approle-mount needs --role-id.")
    if not chosen:
        return None
    secrets = {"token": "token", "role_id": "secret_id", "access_key_id": "secret_access_key"}
    auth = {way: value for way, value in chosen.items() if value is not True}
    auth |= {secrets[way]: _read_secret(secrets[way]) for way in chosen.keys() & secrets.keys()}
    return auth | ({} if mount is None else {"mount": mount})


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
    yield from ([field, str(place)] for field in _PLACES if (place := store.get(field)))
    if store.get("ca_cert"):
        yield ["ca_cert", "its own"]
    yield ["timeout", f"{store['timeout_seconds']} s"]
    yield ["auth", f"{store['auth']['method']} {store['auth'].get('role_arn', '')}".strip()]
    yield ["allows", _allowed(store)]
