"""Becoming Terraform, which finds its values in a file that is on no disk and ends with its process."""

import os
import signal
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from varstack.cli.failures import CommandError, file_error

# Providers and provisioners inherit Terraform's environment, and have no use for these.
_CREDENTIALS = ("VARSTACK_TOKEN", "VARSTACK_ID_TOKEN", "VARSTACK_ADMIN_TOKEN", "VARSTACK_KEYS")
# Python ignores these, and that would outlast an exec.
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_STANDARD_STREAMS = (0, 1, 2)


def hold(text: str) -> str:
    """The path at which the program that this process becomes can read the text, at least once."""
    data = text.encode()
    try:
        return _in_memory_file(data)
    except (AttributeError, ImportError, OSError):
        # macOS has neither memfd nor /proc, and a sandbox may forbid them.
        return _in_pipe(data)


def _in_memory_file(data: bytes) -> str:
    # Not /dev/fd: a wrapper such as setup-terraform's keeps the descriptor, but doesn't pass it on.
    process = Path("/proc/self").resolve(strict=True)
    descriptor = _memfd()
    _write(descriptor, data)
    return str(process / "fd" / str(descriptor))


def _memfd() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("varstack", 0)
    # A Python that was built for an old C library, as conda's is, lacks it even where the system has it.
    import ctypes

    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"varstack", 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "memfd_create failed")
    return descriptor


def _in_pipe(data: bytes) -> str:
    try:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            _feed(reading, writing, data)
        os.close(writing)
        failed = os.waitpid(child, 0)[1]
    except OSError as failure:
        raise file_error("a pipe for the values", failure, "make") from None
    if failed:
        raise CommandError("file_error", "cannot start the process that writes the values to a pipe")
    os.set_inheritable(reading, True)
    return f"/dev/fd/{reading}"


def _feed(reading: int, writing: int, data: bytes) -> NoReturn:
    """Leaves a process to write the data. It ends when all is written, or when no reader is left.

    It has a session of its own, so that no signal for Terraform cuts the values short.
    """
    status = 1
    try:
        os.setsid()
        if not os.fork():
            for descriptor in {reading, *_STANDARD_STREAMS} - {writing}:
                with suppress(OSError):
                    os.close(descriptor)
            with suppress(BrokenPipeError):
                _write(writing, data)
        status = 0
    finally:
        os._exit(status)


def _write(descriptor: int, data: bytes) -> None:
    with open(descriptor, "wb", closefd=False) as file:
        file.write(data)


def become(words: Sequence[str], environ: Mapping[str, str]) -> NoReturn:
    """Replace this process, so that the exit status, the signals and the terminal are the program's own."""
    kept = {name: text for name, text in environ.items() if name and name not in _CREDENTIALS}
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.flush()
    for number in _IGNORED_BY_PYTHON:
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(words[0], list(words), kept)
    except OSError as failure:
        raise file_error(words[0], failure, "run") from None
