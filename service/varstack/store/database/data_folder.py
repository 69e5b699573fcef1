"""The folder that holds the SQLite files and the generated key."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from varstack.settings import SetupError

STATE_FILE = "varstack.db"
READS_FILE = "reads.db"
KEYS_FILE = "keys"


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """Make the folder and its database files if need be, and keep out others who would set it up."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if folder.stat().st_uid == os.geteuid():
            folder.chmod(0o700)
        for path in (folder / STATE_FILE, folder / READS_FILE):
            # Closing any descriptor of a file drops the locks that SQLite holds on it in this process.
            if not path.exists():
                path.touch(mode=0o600)
        # The default folder may well lie in a repository.
        if not (ignore := folder / ".gitignore").exists():
            ignore.touch(mode=0o600)
            ignore.write_text(
                "".join(f"/{name}*\n" for name in (STATE_FILE, READS_FILE, KEYS_FILE, ignore.name))
            )
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError as failure:
        raise SetupError(
            f"The data folder {folder} cannot be used: {failure.strerror}. Set VARSTACK_DATA_DIR."
        ) from None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
