"""`varstack audit`: list, export and verify the trail of changes and reads."""

from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import ReadItem
from varstack.cli.client.lookups import search_audit
from varstack.cli.client.service import connect, route
from varstack.cli.export_stream import write_export
from varstack.cli.options import (
    F,
    GroupWithDefault,
    combine_options,
    filter_option,
    json_option,
    limit_option,
    output_option,
)
from varstack.cli.output.diagnostics import make_diagnostic, show_diagnostics
from varstack.cli.output.events import show_events
from varstack.cli.output.progress import progress
from varstack.cli.output.results import Line, format_time, print_list, print_result, wants_json
from varstack.cli.output.terminal import Styled
from varstack.cli.times import PAST


def _filters(function: F) -> F:
    return combine_options(
        filter_option("environment"),
        click.option("--inherited", is_flag=True, help="Add that environment's ancestors."),
        filter_option("module"),
        click.option("--set", metavar="NAME", help="Only this set."),
        click.option("--variable", metavar="NAME", help="Only this variable."),
        click.option("--actor", metavar="NAME", help="Only the tokens of this name."),
        click.option("--action", help="Only this action, such as set.update."),
        click.option("--since", type=PAST, help="From this time on, or from this long ago, such as 7d."),
        click.option("--until", type=PAST, help="Before this time."),
        json_option,
    )(function)


def _read_filters(function: F) -> F:
    return combine_options(
        click.option(
            "--descendants", is_flag=True, default=None, help="Add reads of its values through others."
        ),
        click.option("--revealed", is_flag=True, default=None, help="Only reads that showed a secret."),
    )(function)


@click.group(cls=GroupWithDefault)
def audit() -> None:
    """See who changed or read what, and verify the trail.

    \b
    Example:
      varstack audit -e prod --since 7d
    """


@audit.command()
@_filters
@limit_option
def writes(limit: int, **filters: Any) -> None:
    """List changes, newest first. It is the default.

    \b
    Example:
      varstack audit writes --actor deploy --since 2026-03-01
    """
    show_events(search_audit(connect(), route("audit"), limit, **filters))


@audit.command()
@_filters
@_read_filters
@limit_option
def reads(limit: int, **filters: Any) -> None:
    """List fetches and reports, newest first.

    \b
    Example:
      varstack audit reads --variable db_password --since 24h
    """
    items = search_audit(connect(), route("audit", "reads"), limit, **filters)
    heading = ("time", "actor", "action", "environment", "module", "revision", "notes")
    print_list(items, heading, map(_read_row, items), "No read matches.")


@audit.command()
@click.option("--head", help="The head from an earlier check, which must still be in the chain.")
@json_option
def verify(head: str | None) -> None:
    """Check that the trail was not tampered with.

    It exits with 1 if it was. Keep the head somewhere else, and give it to a later check.

    \b
    Example:
      varstack audit verify --head "$(cat last-head)"
    """
    client = connect()
    with progress("Verifying"):
        verification = client.get(route("audit", "verify"), head=head)
    print_result(
        verification,
        [[Styled(verification["detail"], "good")], [f"Head: {verification['head']}"]]
        if verification["ok"]
        else [],
    )
    if not verification["ok"]:
        show_diagnostics(
            [make_diagnostic("error", "tampered", "the audit trail fails its check", verification["detail"])]
        )
        raise click.exceptions.Exit(1)


@audit.command()
@click.option("--reads", "of_reads", is_flag=True, help="Export the read log in place of the changes.")
@click.option(
    "--format", "form", type=click.Choice(["csv", "ndjson"]), help="By default csv; with --json, ndjson."
)
@output_option
@_filters
@_read_filters
def export(of_reads: bool, form: str | None, output: Path | None, **filters: Any) -> None:
    """Write every matching item as CSV or NDJSON.

    \b
    Example:
      varstack audit export --since 2026-01-01 -o audit.csv
    """
    query = {**filters, "format": form or ("ndjson" if wants_json() else "csv")}
    path = route("audit", "reads") if of_reads else route("audit")
    chunks = connect().send("GET", path, query, streamed=True).chunks()
    write_export(chunks, output)


def _read_row(item: ReadItem) -> Line:
    notes = filter(
        None, ["secrets revealed" if item["revealed"] else "", "" if item["valid"] else "not valid"]
    )
    return [
        format_time(item["at"]),
        item["actor"],
        item["action"],
        item["environment"] or "",
        " ".join(filter(None, [item["module"], item["version"]])),
        str(item["revision"]),
        Styled(", ".join(notes), "changed"),
    ]
