"""`varstack session`: list and end your own sign-ins."""

import click

from varstack.cli.client.service import connect, route
from varstack.cli.options import GroupWithDefault, json_option
from varstack.cli.output.results import format_time, print_list, print_result


@click.group(cls=GroupWithDefault)
def session() -> None:
    """List and end your own sign-ins, in browsers and on command lines.

    \b
    Example:
      varstack session list
    """


@session.command("list")
@json_option
def list_sessions() -> None:
    """List your sessions.

    \b
    Example:
      varstack session list
    """
    items = list(connect().items(route("auth", "sessions")))
    rows = (
        [
            item["id"],
            (item["client"] or "").replace("_", " ") + (" (this one)" if item["current"] else ""),
            format_time(item["started_at"]) if item["started_at"] else "",
            format_time(item["expires_at"]),
        ]
        for item in items
    )
    print_list(items, ("id", "where", "started", "ends"), rows, "You have no sessions.")


@session.command()
@click.argument("session_id", metavar="ID")
@json_option
def end(session_id: str) -> None:
    """End one of your sessions.

    \b
    Example:
      varstack session end 3f9a1c0b7d2e4a56
    """
    connect().send("DELETE", route("auth", "sessions", session_id))
    print_result({"ended": session_id}, [["The session has ended."]])
