"""Keeping the keys and values in a process's memory out of core dumps."""

import resource
from contextlib import suppress
from pathlib import Path


def forbid_core_dumps() -> None:
    """Turn off core dumps for this process and its children."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Linux ignores that limit when it pipes a dump to a program. This leaves all memory out of it.
    with suppress(OSError):
        Path("/proc/self/coredump_filter").write_text("0")
