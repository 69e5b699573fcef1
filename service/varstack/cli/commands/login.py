"""`varstack login` and `logout`: sign a person in through the console, and out again."""

import os
import time

import click

from varstack.cli.api_types import DeviceCode, Login
from varstack.cli.client.logins import login_file, save_login, saved_login
from varstack.cli.client.service import Client, connect, route
from varstack.cli.failures import ProblemError
from varstack.cli.options import json_option
from varstack.cli.output.results import format_time, print_result
from varstack.cli.output.terminal import Styled, note

_SHOWN = ("id", "name", "grants", "expires_at", "claims")


@click.command()
@json_option
def login() -> None:
    """Sign in as yourself, by confirming a code in the console.

    The short-lived token is kept in a file that only you can read, and is used for this VARSTACK_URL
    whenever VARSTACK_TOKEN is not set.

    \b
    Example:
      varstack login
    """
    client = connect()
    code = client.post_anonymously(route("auth", "device"))
    note(
        "Open ",
        Styled(code["verification_uri"], "strong"),
        " and enter the code ",
        Styled(code["user_code"], "strong"),
    )
    granted = _wait(client, code)
    _end_saved_login(client)
    save_login(client.url, granted["token"])
    shown = {field: value for field, value in granted.items() if field in _SHOWN}
    print_result(shown, [[f"Signed in as {granted['name']}, until {format_time(granted['expires_at'])}."]])
    if os.environ.get("VARSTACK_TOKEN", "").strip():
        note("VARSTACK_TOKEN is set, and comes first. Unset it to act as yourself.")


@click.command()
@json_option
def logout() -> None:
    """Revoke the token that `varstack login` keeps, and remove its file.

    \b
    Example:
      varstack logout
    """
    ended = _end_saved_login(connect())
    print_result({"signed_out": ended}, [["Signed out." if ended else "There is no login to end."]])


def _wait(client: Client, code: DeviceCode) -> Login:
    """Poll until the code is confirmed. If it never is, the service answers `expired_token`."""
    while True:
        time.sleep(code["interval"])
        try:
            return client.post_anonymously(
                route("auth", "device", "token"), {"device_code": code["device_code"]}
            )
        except ProblemError as refusal:
            if refusal.code != "authorization_pending":
                raise


def _end_saved_login(client: Client) -> bool:
    """Revoke the saved token, and say if there was one. If the service can't be reached, its file stays."""
    token = saved_login(client.url)
    if token:
        try:
            client.send("POST", route("auth", "logout"), headers={"Authorization": f"Bearer {token}"})
        except ProblemError as refusal:
            if refusal.code != "unauthorized":
                raise
        login_file(client.url).unlink(missing_ok=True)
    return bool(token)
