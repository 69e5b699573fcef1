"""Where the operator's keys come from: a setting, a named file, or a file made in the data folder."""

import os
from pathlib import Path

from varstack.settings import Settings, SetupError
from varstack.store.keyring import Keyring, new_key

GENERATED = "keys"


def generated_keys_file(settings: Settings) -> Path | None:
    """The file that varstack manages itself, if the operator gives no keys."""
    return None if settings.keys or settings.keys_file else settings.data_dir / GENERATED


def load_keyring(settings: Settings, *, has_data: bool) -> Keyring:
    """A key is only ever made for an empty database."""
    if settings.keys:
        keys = settings.keys
        return Keyring(lambda: keys)
    path = settings.keys_file or settings.data_dir / GENERATED
    if generated_keys_file(settings) and not path.exists():
        if has_data:
            raise SetupError(
                f"The database has encrypted data, but its key file {path} is missing. Put the file back, "
                "or give the key in VARSTACK_KEYS. A new key cannot read existing data."
            )
        write_keys(path, new_key())
    return Keyring(lambda: _read(path))


def write_keys(path: Path, text: str) -> None:
    """Replace the file whole, readable by its owner alone, and on disk before this returns."""
    draft = path.with_name(f"{path.name}.new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(f"{text}\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as failure:
        raise SetupError(f"The keys file {path} cannot be read: {failure.strerror}.") from None
