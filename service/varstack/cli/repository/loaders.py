"""Loading a repository's modules in one process for each core.

A loaded module is too costly to send, so it stays with the process that loaded it, and work goes to it.
"""

import atexit
import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from varstack.cli.failures import CommandError
from varstack.cli.local_engine import local_limits
from varstack.cli.output.progress import progress
from varstack.cli.repository.config import Config
from varstack.cli.repository.modules import RootModule, read_root, reading_many_modules
from varstack.cli.repository.toml_file import FILENAME, line_range
from varstack.engine.module.module import Module
from varstack.engine.syntax.parser import load_grammar
from varstack.model.exact_json import Document

A = TypeVar("A")
R = TypeVar("R")
# A module, or its problems.
Outcome = RootModule | list[Document]
_MOST_PROCESSES = 8
_MODULES_PER_PROCESS = 3


class Loaders:
    """This process, and the helpers that `loaders` has started."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.names = [name for name, module in config.modules.items() if module.path]
        self.helpers: list[Connection] = []
        self.claim: Callable[[], int] = iter(range(len(self.names) + 1)).__next__
        self._loaded: dict[str, Module] = {}

    def read(self) -> dict[str, Outcome]:
        """In the file's order."""
        with progress("Reading modules"):
            found = self._load_some()
            for helper in self.helpers:
                found |= _receive(helper)
        return {name: found[name] for name in self.names}

    def each(self, work: Callable[[Mapping[str, Module], A], R], argument: A) -> list[R]:
        """After `read`, once: the work's result in each process, for the modules that it has."""
        for helper in self.helpers:
            helper.send((work, argument))
        return [work(self._loaded, argument), *map(_receive, self.helpers)]

    def help(self, line: Connection, others: list[Connection]) -> None:
        """A helper's whole life. A CommandError is left to the first process, which meets the same."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for other in others:
            other.close()
        with suppress(EOFError, ConnectionError, CommandError):
            line.send(self._load_some())
            work, argument = line.recv()
            line.send(work(self._loaded, argument))

    def _load_some(self) -> dict[str, Outcome]:
        config, limits = self.config, local_limits()
        found: dict[str, Outcome] = {}
        while (index := self.claim()) < len(self.names):
            module = config.modules[name := self.names[index]]
            try:
                found[name], self._loaded[name] = read_root(
                    config.top, module.path or "", module.dialect, limits
                )
            except CommandError as failure:
                place = {"range": line_range(FILENAME, config.file.line_of(("modules", name, "path")))}
                found[name] = failure.diagnostics or [each | place for each in failure.lines()]
        return found


@contextmanager
def loaders(config: Config) -> Iterator[Loaders]:
    """The helpers start on the modules at once."""
    team, processes = Loaders(config), []
    # Else the collector walks all that was loaded once more, only to exit.
    atexit.register(gc.freeze)
    with reading_many_modules():
        try:
            if count := _helpers_for(len(team.names)):
                processes = _start(team, count)
            yield team
        finally:
            for process in processes:
                process.terminate()
                process.join()
            for helper in team.helpers:
                helper.close()


def _helpers_for(modules: int) -> int:
    """None where a fork isn't possible, or safe."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _MOST_PROCESSES, modules // _MODULES_PER_PROCESS) - 1, 0)


def _start(team: Loaders, count: int) -> list[Any]:
    forking, processes = multiprocessing.get_context("fork"), []
    load_grammar()
    # Where there are no semaphores or no more processes, those that there are do the work.
    with suppress(OSError, ImportError):
        claimed = forking.Value("i", 0)

        def claim() -> int:
            with claimed.get_lock():
                claimed.value += 1
                return int(claimed.value) - 1

        team.claim = claim
        for _ in range(count):
            ours, theirs = forking.Pipe()
            with theirs:
                process = forking.Process(target=team.help, args=(theirs, [ours, *team.helpers]), daemon=True)
                process.start()
            processes.append(process)
            team.helpers.append(ours)
    return processes


def _receive(helper: Connection) -> Any:
    try:
        return helper.recv()
    except (EOFError, ConnectionError):
        summary = "a process that was reading modules has ended"
        raise CommandError("internal_error", summary, "It may have run out of memory.") from None
