"""Workflow commands of GitHub Actions. They go to stderr, so that stdout stays data."""

import os
from collections.abc import Mapping
from pathlib import Path

import click

from varstack.cli.output.job_log import find_job_log

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = {**_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}
_mask_target: str | None = None


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def send_command(name: str, data: str, properties: Mapping[str, object] | None = None) -> None:
    listed = ",".join(f"{key}={str(value).translate(_PROPERTY)}" for key, value in (properties or {}).items())
    line = f"::{name}{listed and ' '}{listed}::{data.translate(_DATA)}"
    if name == "add-mask" and (target := mask_target()):
        with Path(target).open("ab") as job_log:
            job_log.write(f"{line}\n".encode(errors="replace"))
    else:
        click.echo(line.encode(errors="replace"), err=True)


def aim_masks(path: str) -> None:
    """Send the masks to this file, for when stderr no longer leads straight to the runner."""
    global _mask_target
    _mask_target = path


def mask_target() -> str | None:
    """The path to which masks are written, or None for stderr. A mask holds its secret."""
    return _mask_target or find_job_log()


def mask(secret: str) -> None:
    """On GitHub Actions, hide the secret in the rest of the job's log. Elsewhere, do nothing."""
    if on_github() and secret.strip():
        send_command("add-mask", secret)


def workspace_path(path: str) -> str:
    """The path as an annotation needs it: from the top of the repository."""
    return os.path.relpath(path, os.environ.get("GITHUB_WORKSPACE") or os.curdir).replace(os.sep, "/")
