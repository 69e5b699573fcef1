"""The tokens that `varstack login` keeps, a file for each service."""

import hashlib
from pathlib import Path

import click

from varstack.cli.failures import file_error
from varstack.cli.private_files import open_private


def login_file(url: str) -> Path:
    return Path(click.get_app_dir("varstack"), "logins", hashlib.sha256(url.encode()).hexdigest()[:32])


def saved_login(url: str) -> str | None:
    try:
        return login_file(url).read_text("ascii", "replace").strip()
    except OSError:
        return None


def save_login(url: str, token: str) -> None:
    path = login_file(url)
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open_private(path) as file:
            file.write(f"{token}\n".encode())
    except OSError as failure:
        raise file_error(path, failure, "write") from None
