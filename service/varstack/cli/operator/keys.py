"""`varstack keys`: rotate the encryption keys."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from varstack.cli.operator.access import as_operator, service_settings

if TYPE_CHECKING:
    from varstack.store.crypto.rotation import KeyUse


@click.group()
def keys() -> None:
    """Rotate the encryption keys, on the service's machine."""


@keys.command()
def rotate() -> None:
    """Move all data to the newest key, while the service runs.

    With the generated key file, it makes the new key. With keys of your own, first give every replica
    the new key before the old one. If it is interrupted, run it again.

    \b
    Example:
      VARSTACK_KEYS="$NEW,$OLD" varstack keys rotate
    """
    from varstack.operations.admin.key_rotation import rotate_keys

    with service_settings() as settings, as_operator(settings) as context:
        rotation = rotate_keys(context, settings)
    when = f"since revision {rotation.revision}" if rotation.revision else "as they did already"
    click.echo(f"Writes use key {rotation.keys[0].id}, {when}. Data keys rewrapped: {rotation.rewrapped:,}.")
    _show(rotation.keys)


@keys.command()
def status() -> None:
    """Say which keys are still needed.

    \b
    Example:
      varstack keys status
    """
    from varstack.store.crypto.rotation import key_uses

    with service_settings() as settings, as_operator(settings) as context:
        _show(key_uses(context.store))


def _show(uses: Sequence["KeyUse"]) -> None:
    for number, use in enumerate(uses, start=1):
        click.echo(f"Key {number} ({use.id}) {_standing(use, is_newest=number == 1)}")


def _standing(use: "KeyUse", is_newest: bool) -> str:
    if use.used_by_writes:
        return f"is the one that writes use. Data keys that it wraps: {use.wraps:,}."
    if use.needed:
        return f"is still needed: run `varstack keys rotate`. Data keys that it wraps: {use.wraps:,}."
    if is_newest:
        return "is not used yet. When every replica has it, run `varstack keys rotate`."
    return "is no longer used and can be removed. Keep a copy for as long as you keep older backups."
