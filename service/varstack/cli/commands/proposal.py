"""`varstack proposal`: list, show, approve and reject changes that wait for a review."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal

import click

from varstack.cli.api_types import DecisionView, ProposalSummary, ProposalView
from varstack.cli.client.service import connect, route
from varstack.cli.options import (
    F,
    GroupWithDefault,
    combine_options,
    filter_option,
    json_option,
    limit_option,
    write_options,
)
from varstack.cli.output.events import describe_action, event_section
from varstack.cli.output.results import (
    Line,
    format_time,
    name_list,
    print_list,
    print_result,
    table,
    wants_json,
)
from varstack.cli.output.terminal import Styled
from varstack.cli.output.writes import approvals_needed, impact_lines, show_warnings, show_write

_STATES = ("open", "applied", "rejected", "withdrawn", "stale", "expired")
_STYLES = {"open": "changed", "applied": "good", "stale": "bad"}


@click.group(cls=GroupWithDefault)
def proposal() -> None:
    """List, show and decide the changes that wait for a review.

    Any write opens one with --propose.

    \b
    Example:
      varstack proposal approve 42 --message "As agreed"
    """


@proposal.command("list")
@click.option("--state", type=click.Choice(_STATES), help="Only those in this state.")
@click.option("--waiting", is_flag=True, help="Only those that you can approve.")
@filter_option("environment")
@limit_option
@json_option
def list_proposals(limit: int, **filters: object) -> None:
    """List proposals, newest first.

    \b
    Example:
      varstack proposal list --waiting
    """
    items = list(islice(connect().items(route("proposals"), **filters), limit or None))
    rows: Iterator[Line] = (
        [
            item["id"],
            _state(item),
            item["author"],
            name_list(item["environments"], 3),
            format_time(item["at"]),
            item["message"] or "",
        ]
        for item in items
    )
    print_list(
        items, ("id", "state", "author", "environments", "opened", "message"), rows, "No proposal matches."
    )


@proposal.command()
@click.argument("proposal_id", metavar="ID")
@click.option("--each", is_flag=True, help="List each module apart, though their effects are equal.")
@json_option
def show(proposal_id: str, each: bool) -> None:
    """Show a proposal, with every final value that it changes.

    \b
    Example:
      varstack proposal show 42
    """
    details = connect().get(
        route("proposals", proposal_id), impact=None if each or wants_json() else "summary"
    )
    show_warnings(details)
    print_result(details, _proposal_lines(details))


def _decision_options(function: F) -> F:
    return combine_options(
        click.argument("proposal_id", metavar="ID"),
        click.option("--message", help="Why, for the author and the audit trail."),
        json_option,
    )(function)


@proposal.command()
@_decision_options
def approve(proposal_id: str, message: str | None) -> None:
    """Approve a proposal. The last approval that it needs applies it.

    \b
    Example:
      varstack proposal approve 42
    """
    _decide("approve", proposal_id, message)


@proposal.command()
@_decision_options
def reject(proposal_id: str, message: str | None) -> None:
    """Reject a proposal, or clear a stale one.

    \b
    Example:
      varstack proposal reject 42 --message "Not during the freeze"
    """
    _decide("reject", proposal_id, message)


@proposal.command()
@_decision_options
def withdraw(proposal_id: str, message: str | None) -> None:
    """Withdraw a proposal of your own.

    \b
    Example:
      varstack proposal withdraw 42
    """
    _decide("withdraw", proposal_id, message)


@proposal.command()
@click.argument("proposal_id", metavar="ID")
@write_options
def again(proposal_id: str, **writing: Any) -> None:
    """Propose the change of your own stale or closed proposal again, over the present values.

    \b
    Example:
      varstack proposal again 42 --dry-run
    """
    show_write(connect().write("POST", route("proposals", proposal_id, "again"), propose=True, **writing))


def _decide(verb: Literal["approve", "reject", "withdraw"], proposal_id: str, message: str | None) -> None:
    proposal = connect().write("POST", route("proposals", proposal_id, verb), {"message": message})
    print_result(proposal, [[f"Proposal {proposal['id']} is ", _state(proposal), _standing(proposal)]])


def _state(proposal: ProposalSummary) -> Styled:
    return Styled(proposal["state"], _STYLES.get(proposal["state"]))


def _standing(proposal: ProposalSummary) -> str:
    if proposal["state"] == "open":
        return f", and needs {approvals_needed(proposal['needs'])}."
    if proposal["state"] == "applied":
        return f" as revision {proposal['revision']}."
    return f". {proposal['stale_reason'] or ''}".rstrip()


def _proposal_lines(proposal: ProposalView) -> Iterator[Line]:
    yield [Styled(f"Proposal {proposal['id']}", "strong"), " is ", _state(proposal), _standing(proposal)]
    closed = proposal["closed"] if proposal["state"] != "applied" else None
    facts: list[Line] = [
        ["author", f"{proposal['author']}, {format_time(proposal['at'])}"],
        ["why", proposal["message"] or ""],
        ["forced", Styled("It may bring errors." if proposal["forced"] else "", "bad")],
        *(["approved by", _decision(approval)] for approval in proposal["approvals"]),
        ["closed by", _decision(closed) if closed else ""],
        ["expires", format_time(proposal["expires_at"]) if proposal["state"] == "open" else ""],
        ["purged", name_list(proposal["purged"])],
        [
            "too large",
            Styled("It can't be shown whole, or approved." if proposal["too_large"] else "", "bad"),
        ],
        ["not shown", "What lies outside the token's grants." if proposal["partial"] else ""],
    ]
    yield from table((row for row in facts if getattr(row[1], "text", row[1])), indent="  ")
    for change in proposal["changes"]:
        yield from event_section([Styled(describe_action(change), "strong")], change, whole=True)
    yield from impact_lines(proposal, whole=True)


def _decision(decision: DecisionView) -> str:
    return f"{decision['actor']}, {format_time(decision['at'])}" + (
        f": {decision['message']}" if decision["message"] else ""
    )
