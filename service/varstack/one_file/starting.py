"""The one-file client's `__main__.py`, to which the builder adds a call of `start`."""

import os
import sys
from contextlib import suppress
from pathlib import Path


def start(digest: str) -> None:
    if sys.hexversion < 0x030A0000:
        sys.exit("varstack needs Python 3.10 or later")
    # Python keeps no bytecode for a zip file, and would compile all of it at each start.
    with suppress(OSError, RuntimeError):
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "varstack")
        sys.path[0] = str(_unpacked(sys.path[0], cache / f"client-{digest}"))
    from varstack.cli.main import main

    main(prog_name="varstack")


def _unpacked(archive: str, folder: Path) -> Path:
    if not folder.is_absolute():
        raise RuntimeError("the working folder is no place for it")
    if not folder.exists():
        from tempfile import TemporaryDirectory
        from zipfile import ZipFile

        folder.parent.mkdir(0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent) as scratch, ZipFile(archive) as files:
            files.extractall(unpacked := Path(scratch, "client"))
            unpacked.chmod(0o700)
            unpacked.rename(folder)
    if folder.stat().st_uid != os.getuid():
        raise RuntimeError("someone else could have put code there")
    return folder
