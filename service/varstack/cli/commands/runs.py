"""`varstack runs`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from varstack.cli.api_types import RunChange, RunDetail, RunVariable, RunView
from varstack.cli.client.lookups import list_all, newest
from varstack.cli.client.service import Client, connect, route
from varstack.cli.export_stream import write_export
from varstack.cli.options import GroupWithDefault, filter_option, json_option, limit_option, output_option
from varstack.cli.output.progress import progress
from varstack.cli.output.results import (
    Line,
    format_time,
    name_list,
    print_list,
    print_result,
    table,
    wants_json,
)
from varstack.cli.output.sources import name_source
from varstack.cli.output.terminal import Styled
from varstack.cli.output.values import abbreviate, content_of
from varstack.cli.times import PAST

_SHORT_COMMIT = 12
_STATUS_STYLES = {"succeeded": "good", "failed": "bad"}
_HEADING = ("id", "started", "environment", "module", "command", "status", "revision", "actor", "commit")


@click.group(cls=GroupWithDefault)
def runs() -> None:
    """See what was planned and applied.

    \b
    Example:
      varstack runs applied -e prod --at 2026-03-03T14:00:00Z
    """


@runs.command("list")
@filter_option("environment")
@filter_option("module")
@click.option(
    "--command", type=click.Choice(["plan", "apply", "destroy", "refresh", "import"]), help="Only this."
)
@click.option("--status", type=click.Choice(["running", "succeeded", "failed", "unknown"]), help="Only this.")
@click.option("--actor", metavar="NAME", help="Only the tokens of this name.")
@click.option("--since", type=PAST, help="From this time on, or from this long ago, such as 7d.")
@click.option("--until", type=PAST, help="Before this time.")
@click.option("--format", "form", type=click.Choice(["csv", "ndjson"]), help="Export every run that matches.")
@output_option
@limit_option
@json_option
def list_runs(limit: int, form: str | None, output: Path | None, **filters: Any) -> None:
    """List runs, newest first. It is the default.

    \b
    Examples:
      varstack runs list -e prod --status failed --since 7d
      varstack runs list --command apply --format csv -o applies.csv
    """
    client = connect()
    if form or output:
        query = {**filters, "format": form or ("ndjson" if wants_json() else "csv")}
        write_export(client.send("GET", route("runs"), query, streamed=True).chunks(), output)
        return
    items = newest(client, route("runs"), limit, **filters)
    if not items and filters["environment"]:
        # It refuses a mistyped name, which must not pass for an environment with no runs.
        client.get(route("applied"), environment=filters["environment"], limit=1)
    print_list(items, _HEADING, map(_run_row, items), "No run matches.")


@runs.command()
@click.argument("run_id", metavar="ID")
@json_option
def show(run_id: str) -> None:
    """Show a run: its values, and the changes that it brought.

    \b
    Example:
      varstack runs show run_5f0c1e7a9b3d2c4e6f8a0b1c
    """
    run = connect().get(route("runs", run_id))
    print_result(run, _run_lines(run))


@runs.command()
@filter_option("environment")
@filter_option("module")
@click.option("--at", type=PAST, help="As of this time, or this long ago, such as 2d.")
@json_option
def applied(environment: str | None, module: str | None, at: str | None) -> None:
    """Show each module's last whole, successful apply.

    With -e or -m it shows each one's values too, with who changed and who approved them.

    \b
    Example:
      varstack runs applied -e prod --at 2026-03-03T14:00:00Z
    """
    client = connect()
    items = list_all(client, route("applied"), environment=environment, module=module, at=at)
    if not (items and (environment or module)):
        print_list(items, _HEADING, map(_run_row, items), "No apply is on record.")
        return
    with progress("Reading the runs"):
        details = [client.get(route("runs", item["id"])) for item in items]
        later = [_later_runs(client, run, at) for run in details]
    lines: list[Line] = [
        line for run, notes in zip(details, later, strict=True) for line in ([], *_run_lines(run), *notes)
    ]
    print_result({"items": details}, lines[1:])


@runs.command()
@click.argument("run_id", metavar="ID")
@click.option("--exit-status", type=click.IntRange(0, 255), required=True, help="Terraform's exit status.")
@click.option(
    "--detailed-exitcode", is_flag=True, help="For a plan: 0 means no changes, and 2 means changes."
)
@json_option
def finish(run_id: str, **body: Any) -> None:
    """Record a run's end, if `varstack run` could not.

    \b
    Example:
      varstack runs finish run_5f0c1e7a9b3d2c4e6f8a0b1c --exit-status 0
    """
    run = connect().write("POST", route("runs", run_id, "finish"), {**body, "publishes": True})
    print_result(
        run, [[f"The {run['command']} of {run['module']} in {run['environment']} ", _status(run), "."]]
    )


def _later_runs(client: Client, applied: RunDetail, until: str | None) -> list[Line]:
    """A line for the runs that may have changed resources since, though none of them counts as the apply."""
    pair = {"environment": applied["environment"], "module": applied["module"]}
    runs = list_all(client, route("runs"), since=applied["started_at"], until=until, **pair)
    later = [run for run in runs if run["command"] != "plan" and run["id"] != applied["id"]]
    told = name_list([f"{run['id']} ({_command(run)}, {run['status']})" for run in later], 3)
    return [[], [Styled(f"  Later runs may have changed its resources: {told}.", "changed")]] if later else []


def _run_row(run: RunView) -> Line:
    return [
        run["id"],
        format_time(run["started_at"]),
        run["environment"],
        run["module"],
        _command(run),
        _status(run),
        "" if run["revision"] is None else str(run["revision"]),
        run["actor"],
        _short(run["commit"]),
    ]


def _run_lines(run: RunDetail) -> Iterator[Line]:
    module = " ".join(filter(None, [run["module"], run["version"]]))
    yield [Styled(f"{module} in {run['environment']}", "strong"), f": {_command(run)}, ", _status(run)]
    claims = {name: value for name, value in (run["claims"] or {}).items() if name != "commit"}
    facts = {
        "run": run["id"],
        "plan": run["plan"],
        "started": format_time(run["started_at"]),
        "ended": run["ended_at"] and f"{format_time(run['ended_at'])}, with exit status {run['exit_status']}",
        "revision": None if run["revision"] is None else str(run["revision"]),
        "actor": run["actor"],
        "pipeline": ", ".join(f"{name} {value}" for name, value in claims.items()),
        "commit": run["commit"],
    }
    yield from table(([name, text] for name, text in facts.items() if text), indent="  ")
    yield []
    if run["variables"] is None:
        yield [f"  {run['unavailable']}"]
        return
    heading = ("variable", "from", "changed by", "approved by", "commit", "value")
    yield from table((_variable_row(*item) for item in sorted(run["variables"].items())), heading, "  ")
    if run["changes"]:
        yield from ([], ["  The changes that it brought:"])
        heading = ("revision", "time", "author", "approved by", "commit", "variables")
        yield from table(map(_change_row, run["changes"]), heading, "  ")
    if run.get("changes_truncated"):
        yield [Styled("  Older changes are left out. `varstack audit` has them all.", "faint")]


def _variable_row(name: str, variable: RunVariable) -> Line:
    source = variable["source"]
    if source is None:
        return [name, "", "", "", "", abbreviate(content_of(variable))]
    is_input = source["kind"] not in ("set", "default")
    return [
        name,
        f"the pipeline ({source['kind']})" if is_input else name_source(source),
        f"{source['actor']}, revision {source['revision']}" if "actor" in source else "",
        ", ".join(variable.get("approvers", ())),
        _short(variable.get("commit")),
        "(not recorded)" if is_input and variable.get("known") is False else abbreviate(content_of(variable)),
    ]


def _change_row(change: RunChange) -> Line:
    return [
        str(change["revision"]),
        format_time(change["at"]),
        change["actor"],
        ", ".join(change["approvers"]),
        _short(change["commit"]),
        name_list(change["variables"]) or "a new version",
    ]


def _command(run: RunView) -> str:
    remarks = [run["partial"] and "partial", run["has_changes"] is False and "no changes"]
    return " ".join([run["command"], *(f"({remark})" for remark in remarks if remark)])


def _status(run: RunView) -> Styled:
    return Styled(run["status"], _STATUS_STYLES.get(run["status"], "changed"))


def _short(commit: str | None) -> str:
    return (commit or "")[:_SHORT_COMMIT]
