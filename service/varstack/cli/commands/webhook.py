"""`varstack webhook`: manage and test webhooks."""

import sys
from itertools import islice
from typing import Any, TextIO

import click

from varstack.cli.api_types import Delivery
from varstack.cli.client.lookups import list_all
from varstack.cli.client.service import connect, route
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.options import (
    GroupWithDefault,
    json_option,
    limit_option,
    names_in,
    split_lists,
    write_options,
)
from varstack.cli.output import github
from varstack.cli.output.results import Line, format_time, print_list, print_result
from varstack.cli.output.terminal import Styled, note
from varstack.cli.output.writes import outcome_line, show_write

_NAME = click.argument("name", shell_complete=names_in("webhooks"))


@click.group(cls=GroupWithDefault)
def webhook() -> None:
    """Tell chat and other systems of changes and proposals.

    \b
    Example:
      varstack webhook create chat --url - --format slack -e prod < url.txt
    """


@webhook.command("list")
@json_option
def list_webhooks() -> None:
    """List the webhooks.

    \b
    Example:
      varstack webhook list
    """
    items = list_all(connect(), route("webhooks"))
    rows = (
        [
            item["name"],
            item["origin"],
            item["format"],
            ", ".join(item["environments"]),
            ", ".join(item["events"]),
        ]
        for item in items
    )
    print_list(items, ("webhook", "receiver", "format", "environments", "events"), rows, "No webhooks.")


@webhook.command()
@click.argument("name")
@click.option("--url", required=True, help="The receiver, or - to read it from stdin.")
@click.option(
    "--event",
    "--events",
    "events",
    metavar="TYPES",
    multiple=True,
    callback=split_lists,
    help="By default all.",
)
@click.option(
    "-e",
    "--environment",
    "environments",
    metavar="GLOBS",
    multiple=True,
    callback=split_lists,
    help="By default all.",
)
@click.option("--format", "form", type=click.Choice(["json", "slack"]), help="By default json.")
@click.option(
    "--ca-cert",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="PEM certificates to trust for the receiver.",
)
@click.option("--replace", is_flag=True, help="Replace one of that name, with a new secret.")
@write_options
def create(
    name: str, url: str, form: str | None, ca_cert: TextIO | None, replace: bool, **options: Any
) -> None:
    """Make a webhook, and print its signing secret alone on stdout, this once.

    The events are change.applied, proposal.opened and proposal.closed.

    \b
    Example:
      varstack webhook create deploys --url https://ci.example.com/hooks/varstack --event change.applied
    """
    given = {
        "url": sys.stdin.readline().strip() if url == "-" else url,
        "events": options.pop("events"),
        "environments": options.pop("environments"),
        "format": form,
        "ca_cert": ca_cert.read() if ca_cert else None,
        "new_secret": True,
    }
    body = {field: value for field, value in given.items() if value is not None}
    try:
        made = connect().write(
            "PUT", route("webhooks", name), body, None if replace else {"If-None-Match": "*"}, **options
        )
    except ProblemError as refusal:
        if refusal.code == "etag_mismatch":
            raise CommandError(
                "webhook_exists", f"the webhook {name} exists already", "Add --replace."
            ) from None
        raise
    github.mask(made.get("secret", ""))
    note(f"Webhook {name} posts to {made['origin']}. ", *outcome_line(made))
    print_result(made, [[made["secret"]]] if "secret" in made else [])


@webhook.command()
@_NAME
@write_options
def delete(name: str, **writing: Any) -> None:
    """Delete a webhook, with the events that it has not had yet.

    \b
    Example:
      varstack webhook delete chat
    """
    show_write(connect().delete(route("webhooks", name), **writing))


@webhook.command()
@_NAME
@json_option
def test(name: str) -> None:
    """Send a test event now. Exits with 1 unless the receiver takes it.

    \b
    Example:
      varstack webhook test chat
    """
    tried = connect().write("POST", route("webhooks", name, "test"))
    print_result(tried, [[_result(tried)]])
    if not tried["ok"]:
        raise click.exceptions.Exit(1)


@webhook.command()
@_NAME
@limit_option
@json_option
def deliveries(name: str, limit: int) -> None:
    """List a webhook's tries, newest first.

    \b
    Example:
      varstack webhook deliveries chat
    """
    items = list(islice(connect().items(route("webhooks", name, "deliveries")), limit or None))
    rows: list[Line] = [
        [
            format_time(item["at"]),
            item["type"],
            item["id"],
            str(item["attempt"]),
            _result(item),
            format_time(item["next_at"]),
        ]
        for item in items
    ]
    print_list(items, ("at", "event", "id", "try", "result", "next try"), rows, "Nothing has been sent yet.")


def _result(tried: Delivery) -> Styled:
    if tried["ok"]:
        return Styled(f"Delivered: {tried['status']} in {tried['milliseconds']} ms.", "good")
    return Styled(tried["error"], "bad")
