"""`varstack token`: create, list and revoke tokens."""

import os
from collections.abc import Sequence
from typing import Any, cast

import click

from varstack.cli.api_types import Grant, Identity, Outcome, TokenOutcome, TokenView
from varstack.cli.client.logins import saved_login
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.options import GroupWithDefault, json_option, split_lists, write_options
from varstack.cli.output import github
from varstack.cli.output.results import Line, format_time, print_list, print_result, table
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.writes import outcome_line, show_warnings, show_write
from varstack.cli.times import FUTURE
from varstack.model import exact_json
from varstack.model.exact_json import Document

_ROLES = ("reader", "writer", "resolver", "deployer", "publisher", "approver", "admin")
_SCOPES = ("environments", "modules")


@click.group(cls=GroupWithDefault)
def token() -> None:
    """Make, list and revoke tokens.

    \b
    Example:
      varstack token create deploy --role resolver -e prod
    """


@token.command("list")
@json_option
def list_tokens() -> None:
    """List the tokens that aren't revoked.

    \b
    Example:
      varstack token list
    """
    items = list_all(connect(), route("tokens"))
    rows = (
        [item["id"], item["name"], describe_grants(item["grants"]), _expiry(item), item["actor"]]
        for item in items
    )
    print_list(items, ("id", "name", "grants", "expires", "made by"), rows, "No tokens.")


@token.command()
@click.argument("name")
@click.option("--role", "roles", multiple=True, type=click.Choice(_ROLES), help="A role, over -e and -m.")
@click.option(
    "-e",
    "--environment",
    "environments",
    metavar="GLOBS",
    multiple=True,
    callback=split_lists,
    help="By default all.",
)
@click.option(
    "-m", "--module", "modules", metavar="GLOBS", multiple=True, callback=split_lists, help="By default all."
)
@click.option(
    "--grant",
    "others",
    metavar="ROLE:ENVIRONMENTS[:MODULES]",
    multiple=True,
    help="A role with its own scope.",
)
@click.option("--expires", type=FUTURE, help="A time, or a span such as 90d. By default never.")
@write_options
def create(
    name: str,
    roles: Sequence[str],
    environments: list[str] | None,
    modules: list[str] | None,
    others: Sequence[str],
    expires: str | None,
    **writing: Any,
) -> None:
    """Make a token, and print it alone on stdout, this once.

    With no VARSTACK_TOKEN or login it goes straight to the database, by the service's own settings. That is
    the operator's way back in.

    \b
    Examples:
      varstack token create deploy --role resolver -e prod -m network --expires 90d
      VARSTACK_DATA_DIR=/var/lib/varstack varstack token create rescue --role admin
    """
    if not roles and (environments or modules or not others):
        raise click.UsageError(f"Give a --role: {', '.join(_ROLES)}.")
    grants = [*(_grant(role, environments, modules) for role in roles), *map(_parse_grant, others)]
    body = {"name": name, "grants": grants, "expires_at": expires}
    if os.environ.get("VARSTACK_TOKEN", "").strip() or (
        os.environ.get("VARSTACK_URL") and saved_login(connect().url)
    ):
        made = connect().write("POST", route("tokens"), body, **writing)
    else:
        made = _create_as_operator(body, writing)
    github.mask(made.get("token", ""))
    outcome = cast(Outcome, made)
    show_warnings(outcome)
    note(
        f"Token {made['name']} ({made['id']}): {describe_grants(made['grants'])}; expires {_expiry(made)}. ",
        *outcome_line(outcome),
    )
    print_result(made, [[made["token"]]] if "token" in made else [])


@token.command()
@click.argument("token_id", metavar="ID")
@write_options
def revoke(token_id: str, **writing: Any) -> None:
    """Revoke a token, at once. `varstack token list` has the ids.

    \b
    Example:
      varstack token revoke 3f9c2a71d04b8e65 --message "Left the pool"
    """
    client = connect()
    try:
        show_write(client.delete(route("tokens", token_id), **writing))
    except ProblemError as refusal:
        known = list_all(client, route("tokens")) if refusal.code == "not_found" else []
        if ids := [known_token["id"] for known_token in known if known_token["name"] == token_id]:
            summary = f"{token_id} is a token's name, not its id"
            raise CommandError(refusal.code, summary, f"Give its id: {' or '.join(ids)}.") from None
        raise


@token.command()
@json_option
def whoami() -> None:
    """Show the name and the grants of the token in use.

    \b
    Example:
      varstack token whoami
    """
    identity = connect().get(route("whoami"))
    rows: list[Line] = [
        ["id", identity["id"]],
        ["grants", describe_grants(identity["grants"])],
        ["expires", _expiry(identity)],
        *identity.get("claims", {}).items(),
    ]
    print_result(identity, [[Styled(identity["name"], "strong")], *table(rows, indent="  ")])


def _grant(role: str, *scopes: list[str] | None) -> Document:
    """A grant in the API's form.

    An empty scope is sent as it is, to be refused: `-e "$UNSET"` must not grant everything.
    """
    return {
        "role": role,
        **{name: globs for name, globs in zip(_SCOPES, scopes, strict=False) if globs is not None},
    }


def _parse_grant(text: str) -> Document:
    role, *scopes = text.split(":", len(_SCOPES))
    return _grant(role, *(scope.split(",") for scope in scopes))


def describe_grants(grants: Sequence[Grant]) -> str:
    def scope(grant: Grant) -> str:
        scopes = {"in": grant["environments"], "for": grant["modules"]}
        return "".join(f" {word} {','.join(globs)}" for word, globs in scopes.items() if globs != ["*"])

    return ", ".join(grant["role"] + scope(grant) for grant in grants)


def _expiry(holder: TokenView | Identity) -> str:
    return format_time(holder["expires_at"]) or "never"


def _create_as_operator(body: Document, writing: Document) -> TokenOutcome:
    # Imported here, so that the client commands start without Flask or SQLAlchemy.
    from varstack.api.problems import STATUS, problem_of
    from varstack.api.schemas.loading import load_within
    from varstack.api.schemas.tokens import TokenBody
    from varstack.cli.operator.access import as_operator, service_settings
    from varstack.model.changes.options import WriteOptions
    from varstack.model.refusals import RefusalError
    from varstack.operations.access.tokens import create_token
    from varstack.operations.views.base import encode, fields_of

    try:
        with service_settings() as settings, as_operator(settings) as context:
            wanted = load_within(context.limits, TokenBody(), body)
            written = create_token(context, **wanted, options=WriteOptions(**writing))
    except RefusalError as refusal:
        problem = exact_json.read_document(encode(problem_of(refusal, "")))
        raise ProblemError(STATUS[refusal.code], problem) from None
    except click.ClickException as failure:
        summary = "VARSTACK_TOKEN is not set, and the service's own database cannot be used in its place"
        raise CommandError("missing_setting", summary, failure.message) from None
    return cast(
        TokenOutcome,
        exact_json.read_document(encode(fields_of(written.resource) | fields_of(written.outcome))),
    )
