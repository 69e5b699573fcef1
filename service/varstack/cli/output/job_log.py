"""Finding the log of a GitHub Actions step, past any pipe or redirection in the step's script.

A mask holds its secret. Written to stderr, it would end up in the file of `2>&1 | tee plan.txt`.
"""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

# Every process of one step has the same values for these, and the runner itself doesn't.
_STEP_VARIABLES = (b"GITHUB_ACTIONS", b"GITHUB_ACTION")


def find_job_log() -> str | None:
    """A path that leads to the runner, or None if stderr does. The null device if nothing is known to."""
    try:
        own = os.fstat(sys.stderr.fileno())
    except (OSError, ValueError):
        return None
    with suppress(OSError):
        if step := _step_process():
            log = step / "fd" / "2"
            if os.path.samestat(log.stat(), own):
                return None
            return str(log) if os.access(log, os.W_OK) and not log.is_socket() else os.devnull
    # The runner gives a step one pipe for stdout and another for stderr.
    is_merged = os.path.samestat(own, os.fstat(1)) and not stat.S_ISCHR(own.st_mode)
    return os.devnull if is_merged or stat.S_ISREG(own.st_mode) else None


def _step_process() -> Path | None:
    """The /proc folder of the step's first process: the oldest ancestor with the step's variables."""
    own = [os.environb.get(name) for name in _STEP_VARIABLES]
    step, parent = None, os.getppid()
    with suppress(OSError):
        while parent:
            folder = Path("/proc", str(parent))
            environ = dict(
                entry.partition(b"=")[::2] for entry in (folder / "environ").read_bytes().split(b"\0")
            )
            if [environ.get(name) for name in _STEP_VARIABLES] != own:
                break
            step, parent = folder, int((folder / "stat").read_bytes().rpartition(b") ")[2].split()[1])
    return step
