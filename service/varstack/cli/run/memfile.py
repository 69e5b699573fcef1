"""Files that are on no disk, and that end with this process or with the program that it becomes.

A process of its own, the keeper, holds each. So no wrapper can close it, or open another file in its place.
"""

import fcntl
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from varstack.cli.failures import file_error

_WATCH_SECONDS = 0.05
# In a container, the keeper's number may be another process's. None of those has so high a descriptor.
_HIGH_DESCRIPTOR = 211
# macOS has neither memfd nor /proc, and a sandbox may forbid them.
_NO_MEMORY_FILE = (AttributeError, ImportError, OSError)


def create_memfile(text: str) -> str:
    """Keep the text in memory, and give a path at which it can be read any number of times."""
    with suppress(*_NO_MEMORY_FILE):
        return _in_memory(text)
    try:
        pipe = _private_folder() / "values"
        os.mkfifo(pipe, 0o600)
        _start_keeper(folder=pipe.parent, serve=lambda writing: _serve(pipe, text, writing))
    except OSError as failure:
        raise file_error("a pipe for the values", failure, "make") from None
    return str(pipe)


def create_program(names: Sequence[str], script: str) -> str:
    """Create a program under these names, and give its first path. It may be on a disk: put in no secret."""
    try:
        path = _private_folder() / names[0]
        try:
            # Through a link it runs even where the temporary folder is mounted noexec.
            path.symlink_to(_in_memory(script, path.parent))
        except _NO_MEMORY_FILE:
            path.write_bytes(script.encode())
            path.chmod(0o700)
            _start_keeper(folder=path.parent)
        for name in names[1:]:
            path.with_name(name).symlink_to(path)
    except OSError as failure:
        raise file_error("a temporary folder", failure, "make") from None
    return str(path)


def share_descriptor(descriptor: int, folder: Path | None = None) -> str:
    """A path by which other processes can open the descriptor's file. Raises OSError without /proc."""
    Path("/proc/self").resolve(strict=True)
    copy = fcntl.fcntl(descriptor, fcntl.F_DUPFD, _HIGH_DESCRIPTOR)
    try:
        return f"{_start_keeper(copy, folder)}/fd/{copy}"
    finally:
        os.close(copy)


def _private_folder() -> Path:
    # Imported here, because it is slow to import and a plain run needs no folder.
    from tempfile import mkdtemp

    return Path(mkdtemp(prefix="varstack-")).absolute()


def _in_memory(text: str, folder: Path | None = None) -> str:
    with open(_memfd(), "wb") as file:
        file.write(text.encode())
        file.flush()
        return share_descriptor(file.fileno(), folder)


def _memfd() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("varstack", 0)
    # A Python that was built for an old C library, as conda's is, lacks it even where the system has it.
    import ctypes

    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(b"varstack", 0)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), "memfd_create failed")
    return descriptor


def _serve(pipe: Path, text: str, writing: "threading.Lock") -> None:
    """Write the text for each reader, to a new pipe: a second reader of one pipe would find it empty."""
    while True:
        with suppress(BrokenPipeError), pipe.open("wb", buffering=0) as file, writing:
            os.mkfifo(following := pipe.with_name("next"), 0o600)
            following.replace(pipe)
            rest = memoryview(text.encode())
            while rest:
                rest = rest[file.write(rest) :]


def _start_keeper(
    descriptor: int | None = None,
    folder: Path | None = None,
    serve: Callable[["threading.Lock"], None] | None = None,
) -> str:
    """Start the keeper, and give its folder under /proc. Its own session keeps Terraform's signals away."""
    owner, (reading, writing) = os.getpid(), os.pipe()
    if not (child := os.fork()):
        try:
            os.setsid()
            if not os.fork():
                os.write(writing, os.path.realpath("/proc/self").encode())
                _keep(owner, descriptor, folder, serve)
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading) as answer:
        keeper = answer.read()
    with suppress(ChildProcessError):
        os.waitpid(child, 0)
    if not keeper:
        raise OSError(0, "no process could be started")
    return keeper


def _keep(
    owner: int, descriptor: int | None, folder: Path | None, serve: Callable[["threading.Lock"], None] | None
) -> None:
    for inherited in {int(path.name) for path in Path("/dev/fd").iterdir()} - {descriptor}:
        with suppress(OSError):
            os.close(inherited)
    os.chdir("/")
    writing = threading.Lock()
    if serve:
        threading.Thread(target=serve, args=(writing,), daemon=True).start()
    while _is_running(owner):
        time.sleep(_WATCH_SECONDS)
    # Half a var file could pass for a whole one.
    writing.acquire()
    if folder:
        for path in folder.iterdir():
            path.unlink()
        folder.rmdir()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as failure:
        return isinstance(failure, PermissionError)
    with suppress(OSError):
        return not Path(f"/proc/{process}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z")
    return True
