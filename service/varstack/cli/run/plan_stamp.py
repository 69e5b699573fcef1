"""The id of the run that made a saved plan, kept in the plan file so that any machine can read it back.

A hash of the file would do the same, but the secrets in the plan could be guessed from it. The id goes where
Terraform doesn't look: into the zip file's comment, or for a plan that is JSON into a member of its own.
"""

import os
import re
from pathlib import Path

_STAMP = re.compile(rb'"varstack_run":"(run_[0-9a-f]{24})"\}?\s*\Z')
_TAIL_BYTES = 128
# A zip file with no comment ends with a record of 22 bytes, whose last two give the comment's length.
_ZIP_END = re.compile(rb"PK\x05\x06.{16}\0\0\Z", re.DOTALL)


def write_stamp(path: Path, run_id: str) -> None:
    """Raises OSError, or ValueError if the file is not a plan."""
    stamp = f'"varstack_run":"{run_id}"'.encode()
    with path.open("r+b") as file:
        is_json = file.read(1) == b"{"
        start = file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        tail = file.read()
        if _ZIP_END.search(tail):
            file.seek(-2, os.SEEK_END)
            file.write(len(stamp).to_bytes(2, "little") + stamp)
        elif is_json and tail.rstrip().endswith(b"}"):
            file.seek(start + len(tail.rstrip()) - 1)
            file.write(b"," + stamp + b"}")
        else:
            raise ValueError("it is not a plan file")


def read_stamp(path: Path) -> str | None:
    """The run's id, or None if the file has none."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
        match = _STAMP.search(file.read())
    return match[1].decode() if match else None
