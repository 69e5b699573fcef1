"""`varstack issuer`: manage the OIDC issuers through which jobs and people sign in."""

from collections.abc import Iterator
from typing import Any, BinaryIO, TextIO

import click

from varstack.cli.api_types import IssuerView
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.commands.token import describe_grants
from varstack.cli.failures import CommandError
from varstack.cli.options import GroupWithDefault, json_option, names_in, write_options
from varstack.cli.output.diagnostics import warn
from varstack.cli.output.results import Line, count_of, print_list, print_result, table
from varstack.cli.output.terminal import Styled
from varstack.cli.output.writes import show_write
from varstack.model import exact_json

_NAME = click.argument("name", shell_complete=names_in("issuers"))


@click.group(cls=GroupWithDefault)
def issuer() -> None:
    """List, show, set and delete the OIDC issuers through which jobs and people sign in.

    \b
    Example:
      varstack issuer set github github.json
    """


@issuer.command("list")
@json_option
def list_issuers() -> None:
    """List the issuers.

    \b
    Example:
      varstack issuer list
    """
    items = list_all(connect(), route("issuers"))
    for item in items:
        _warn(item)
    rows = (
        [item["name"], item["issuer"], _users(item), count_of(len(item["rules"]), "rule")] for item in items
    )
    print_list(items, ("name", "issuer", "for", "rules"), rows, "No issuers.")


@issuer.command()
@_NAME
@json_option
def show(name: str) -> None:
    """Show an issuer and its rules. `issuer set` takes its JSON back.

    \b
    Example:
      varstack issuer show github --json > github.json
    """
    settings = connect().get(route("issuers", name))
    _warn(settings)
    print_result(settings, _issuer_lines(settings))


@issuer.command("set")
@_NAME
@click.argument("file", type=click.File("rb"))
@click.option(
    "--client-secret-file",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="The client's secret, so that FILE needn't hold it. - is stdin.",
)
@write_options
def set_issuer(name: str, file: BinaryIO, client_secret_file: TextIO | None, **writing: Any) -> None:
    """Make or replace an issuer from a JSON file, or - for stdin. It ends the logins that it had granted.

    \b
    Example:
      varstack issuer set okta okta.json --client-secret-file - < secret.txt
    """
    try:
        body = exact_json.read_document(file.read())
    except ValueError as failure:
        raise CommandError("invalid_file", "the issuer's file is not valid JSON", str(failure)) from None
    if not isinstance(body, dict):
        raise CommandError("invalid_file", "the issuer's file must hold a JSON object")
    if client_secret_file:
        body["client_secret"] = client_secret_file.read().strip()
    outcome = connect().write("PUT", route("issuers", name), body, **writing)
    show_write(outcome, _issuer_lines(outcome))


@issuer.command()
@_NAME
@write_options
def delete(name: str, **writing: Any) -> None:
    """Stop trusting an issuer. The logins that it granted end at once.

    \b
    Example:
      varstack issuer delete github
    """
    show_write(connect().delete(route("issuers", name), **writing))


def _warn(issuer: IssuerView) -> None:
    for warning in issuer.get("warnings", ()):
        warn("open_rule", f"in {issuer['name']}, {warning}")


def _users(issuer: IssuerView) -> str:
    return ", ".join(
        who for who, field in (("jobs", "audience"), ("people", "client_id")) if issuer.get(field)
    )


def _issuer_lines(issuer: IssuerView) -> Iterator[Line]:
    yield [Styled(issuer["name"], "strong"), f": {issuer['issuer']}, for {_users(issuer)}"]
    facts = {field: issuer.get(field) for field in ("audience", "client_id", "label", "lifetime_seconds")}
    facts["scopes"] = " ".join(issuer.get("scopes", ()))
    rows: list[Line] = [[field, str(value)] for field, value in facts.items() if value]
    for rule in issuer["rules"]:
        conditions = (
            f"{claim} is {globs if isinstance(globs, str) else ' or '.join(globs)}"
            for claim, globs in rule["claims"].items()
        )
        rows.append(["rule", f"{describe_grants(rule['grants'])}, if {' and '.join(conditions)}"])
    yield from table(rows, indent="  ")
