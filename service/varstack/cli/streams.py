"""Standard streams that are closed, or that can't be written to."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_MODES = {"stdin": "r", "stdout": "w", "stderr": "w"}
_WRITE_FAILURES = (errno.EPIPE, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EBADF, errno.EIO)


@contextmanager
def guarded_streams() -> Iterator[None]:
    """A closed stream becomes the null device. Output that can't be written exits with 1."""
    for name, mode in _MODES.items():
        if getattr(sys, name) is None:
            # This also takes the stream's number, which a connection or the values' file would else get.
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode))
    try:
        yield
    except OSError as failure:
        if failure.errno not in _WRITE_FAILURES or failure.filename:
            raise
        _give_up(failure)
        sys.exit(1)


def _give_up(failure: OSError) -> None:
    # A reader that leaves early, as `head` does, has had what it wanted.
    if failure.errno != errno.EPIPE:
        with suppress(OSError):
            reason = (failure.strerror or "failed").lower()
            sys.stderr.write(f"error: cannot write the output: {reason} (file_error)\n")
            sys.stderr.flush()
    # At its exit, Python would try again to write what is left, and change the status.
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
