"""`varstack backup` and `restore`: write all stored data to a file, and read it back."""

from pathlib import Path

import click

from varstack.cli.operator.access import service_settings


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, path_type=Path))
def backup(file: Path) -> None:
    """Write the database and the read log to FILE, while the service runs.

    The file holds no key, and can't be restored without the keys that are in use now.

    \b
    Example:
      varstack backup /backups/varstack-$(date +%F).gz
    """
    from varstack.store.backup.taking import take_backup
    from varstack.store.crypto.key_file import generated_keys_file

    with service_settings() as settings:
        taken = take_backup(settings, file)
    source = generated_keys_file(settings) or settings.keys_file or "VARSTACK_KEYS"
    click.echo(f"Wrote revision {taken.revision} to {file} ({file.stat().st_size:,} bytes).")
    click.echo(
        f"The backup holds no keys, and can't be restored without key {' and '.join(taken.key_ids)}. "
        f"Keep a copy of {source} somewhere else."
    )


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--replace", is_flag=True, help="Discard what the database holds now.")
@click.option("--revoke-tokens", is_flag=True, help="Revoke every token in the backup.")
def restore(file: Path, replace: bool, revoke_tokens: bool) -> None:
    """Put the backup FILE into an empty database, SQLite or PostgreSQL.

    It checks the keys, the file and the audit chain first, and restores all or nothing.

    \b
    Example:
      VARSTACK_KEYS_FILE=/etc/varstack/keys varstack restore /backups/varstack.gz
    """
    from varstack.operations.admin.restoring import restore_backup

    with service_settings() as settings:
        done = restore_backup(settings, file, replace=replace, revoke_tokens=revoke_tokens)
    click.echo(
        f"Restored revision {done.backup.revision}, of {done.backup.taken_at:%Y-%m-%dT%H:%M:%SZ}. "
        f"The restore is revision {done.revision}, so that no lost number is given out again."
    )
    for token in done.revoked:
        click.echo(f"Revoked the token {token.name} ({token.id}).")
    if done.valid:
        click.echo(f"Tokens of the backup that are valid: {done.valid:,}. Review them in GET /v1/tokens.")
    else:
        click.echo("No token is valid. Make one with `varstack token create`.")
    for proposal in done.closed:
        click.echo(f"Proposal {proposal.id} is {proposal.state}. It was closed after the backup.")
    if done.still_open:
        click.echo(
            f"Proposals that are open: {done.still_open:,}. Review them with `varstack proposal list`."
        )
    click.echo("Redo any revocation, purge or removal of an issuer that came after the backup.")
