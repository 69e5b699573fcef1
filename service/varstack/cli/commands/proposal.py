"""`varstack proposal`."""

from collections.abc import Iterator
from itertools import islice

import click

from varstack.cli.client.service import connect, route
from varstack.cli.options import F, GroupWithDefault, filter_option, json_option, limit_option, together
from varstack.cli.output.events import event_section, what_was_done
from varstack.cli.output.results import Line, answer, listing, moment, some_of, table, wants_json
from varstack.cli.output.terminal import Styled
from varstack.cli.output.writes import approvals_needed, impact_lines, show_warnings
from varstack.model.exact_json import Document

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
            some_of(item["environments"], 3),
            moment(item["at"]),
            item["message"] or "",
        ]
        for item in items
    )
    listing(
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
    found = connect().get(route("proposals", proposal_id), impact=None if each or wants_json() else "summary")
    show_warnings(found)
    answer(found, _proposal_lines(found))


def _decision_options(function: F) -> F:
    return together(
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


def _decide(verb: str, proposal_id: str, message: str | None) -> None:
    found = connect().write("POST", route("proposals", proposal_id, verb), {"message": message})
    answer(found, [[f"Proposal {found['id']} is ", _state(found), _standing(found)]])


def _state(found: Document) -> Styled:
    return Styled(found["state"], _STYLES.get(found["state"]))


def _standing(found: Document) -> str:
    if found["state"] == "open":
        return f", and needs {approvals_needed(found['needs'])}."
    if found["state"] == "applied":
        return f" as revision {found['revision']}."
    return f". {found['stale_reason'] or ''}".rstrip()


def _proposal_lines(found: Document) -> Iterator[Line]:
    yield [Styled(f"Proposal {found['id']}", "strong"), " is ", _state(found), _standing(found)]
    closed = found["closed"] if found["state"] != "applied" else None
    facts: list[Line] = [
        ["author", f"{found['author']}, {moment(found['at'])}"],
        ["why", found["message"] or ""],
        ["forced", Styled("It may bring errors." if found["forced"] else "", "bad")],
        *(["approved by", _decision(each)] for each in found["approvals"]),
        ["closed by", _decision(closed) if closed else ""],
        ["expires", moment(found["expires_at"]) if found["state"] == "open" else ""],
        ["purged", some_of(found["purged"])],
        ["too large", Styled("It can't be shown whole, or approved." if found["too_large"] else "", "bad")],
        ["not shown", "What lies outside the token's grants." if found["partial"] else ""],
    ]
    yield from table((row for row in facts if getattr(row[1], "text", row[1])), indent="  ")
    for change in found["changes"]:
        yield from event_section([Styled(what_was_done(change), "strong")], change, whole=True)
    yield from impact_lines(found, whole=True)


def _decision(found: Document) -> str:
    return f"{found['actor']}, {moment(found['at'])}" + (f": {found['message']}" if found["message"] else "")
