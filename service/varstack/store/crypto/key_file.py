"""Where the operator's keys come from: a setting, a named file, or a file made in the data folder.

The first generated key waits under another name until the database that it encrypts is committed.
So a key file beside an empty database always means a lost database, never an interrupted start.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from varstack.settings import Settings, SetupError
from varstack.store import durable_file
from varstack.store.crypto.keyring import Keyring, new_key
from varstack.store.database.data_folder import KEYS_FILE


def generated_keys_file(settings: Settings) -> Path | None:
    """The file that varstack manages itself, if the operator gives no keys."""
    return None if settings.keys or settings.keys_file else settings.data_dir / KEYS_FILE


def load_keyring(settings: Settings) -> Keyring:
    """The keys that there are. It never makes one."""
    if keys := settings.keys:
        return Keyring(lambda: keys)
    path = settings.keys_file or settings.data_dir / KEYS_FILE
    if generated_keys_file(settings) and not path.exists():
        raise SetupError(
            f"The data is encrypted, but the key file {path} is missing. Put the file back, "
            "or give the key in VARSTACK_KEYS. A new key cannot read existing data."
        )
    return Keyring(lambda: _read(path))


def first_keyring(settings: Settings) -> Keyring:
    """The keys for an empty database. Once that is committed, call `confirm_first_key`."""
    path = generated_keys_file(settings)
    if path is None:
        return load_keyring(settings)
    key = new_key()
    _write(_unconfirmed(path), [key])
    return Keyring(lambda: key)


def confirm_first_key(settings: Settings) -> None:
    path = generated_keys_file(settings)
    if path and _unconfirmed(path).exists() and not path.exists():
        with _writing(path):
            durable_file.rename(_unconfirmed(path), path)


def add_new_key(path: Path) -> None:
    """Put a new key first in the file. The older keys stay."""
    _write(path, [new_key(), _read(path).strip()])


def _unconfirmed(path: Path) -> Path:
    return path.with_suffix(".first")


def _write(path: Path, lines: list[str]) -> None:
    with _writing(path), durable_file.replacing(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as failure:
        raise SetupError(f"The keys file {path} cannot be written: {failure.strerror}.") from None


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as failure:
        raise SetupError(f"The keys file {path} cannot be read: {failure.strerror}.") from None
