"""Workflow commands of GitHub Actions. They go to stderr, so that stdout stays data."""

import os
from collections.abc import Iterator, Mapping

import click

from varstack.cli.documents import Document

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = {**_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def send_command(name: str, data: str, properties: Mapping[str, object] | None = None) -> None:
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in (properties or {}).items())
    line = f"::{name}{listed and ' '}{listed}::{data.translate(_DATA)}"
    click.echo(line.encode(errors="replace"), err=True)


def mask(secret: str) -> None:
    """On GitHub Actions, hide the secret in the rest of the job's log. Elsewhere, do nothing."""
    if on_github() and secret.strip():
        send_command("add-mask", secret)


def mask_secrets(report: Document) -> None:
    """Mask each string and number in the sensitive and ephemeral values of a report that reveals them."""
    secrets = [
        layer.get("value")
        for found in report["variables"].values()
        if found["sensitive"] or found["ephemeral"]
        for layer in (found, *found["overridden"])
    ]
    # A whole document isn't masked, since the runner masks each of its lines, and so every "{" in the log.
    for text in dict.fromkeys(_scalars(secrets)):
        mask(text)


def _scalars(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _scalars(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def workspace_path(path: str) -> str:
    """The path as an annotation needs it: from the top of the repository."""
    return os.path.relpath(path, os.environ.get("GITHUB_WORKSPACE") or os.curdir).replace(os.sep, "/")
