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

from varstack.cli.api_types import DiagnosticView
from varstack.cli.failures import CommandError
from varstack.cli.local_engine import local_limits
from varstack.cli.output.progress import progress
from varstack.cli.repository.config import Config
from varstack.cli.repository.modules import RootModule, read_root, reading_many_modules
from varstack.cli.repository.terragrunt.pairs import Units
from varstack.cli.repository.terragrunt.sources import load_module
from varstack.cli.repository.toml_file import FILENAME, line_range
from varstack.engine.module.module import Module
from varstack.engine.syntax.parser import load_grammar

A = TypeVar("A")
R = TypeVar("R")
# A module, or its problems.
LoadResult = RootModule | list[DiagnosticView]
_MOST_PROCESSES = 8
_MODULES_PER_PROCESS = 3


class LoaderPool:
    """This process and the workers that `loader_pool` has started, which share the modules to load."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.units = Units(config)
        self.names = [
            name for name, module in config.modules.items() if module.path or name in self.units.sources
        ]
        self.workers: list[Connection] = []
        self.claim: Callable[[], int] = iter(range(len(self.names) + 1)).__next__
        self._loaded: dict[str, Module] = {}

    def read(self) -> dict[str, LoadResult]:
        """Load every module, and give the results in the order of `varstack.toml`."""
        with progress("Reading modules"):
            results = self._load_some()
            for worker in self.workers:
                results |= _receive(worker)
        return {name: results[name] for name in self.names}

    def map(self, work: Callable[[Mapping[str, Module], A], R], argument: A) -> list[R]:
        """Run `work` in each process on the modules that it loaded. Call it once, after `read`."""
        for worker in self.workers:
            worker.send((work, argument))
        return [work(self._loaded, argument), *map(_receive, self.workers)]

    def serve(self, line: Connection, others: list[Connection]) -> None:
        """A worker's main loop. It ignores a CommandError, since the first process meets the same one."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        for other in others:
            other.close()
        with suppress(EOFError, ConnectionError, CommandError):
            line.send(self._load_some())
            work, argument = line.recv()
            line.send(work(self._loaded, argument))

    def _load_some(self) -> dict[str, LoadResult]:
        config, limits = self.config, local_limits()
        results: dict[str, LoadResult] = {}
        while (index := self.claim()) < len(self.names):
            module = config.modules[name := self.names[index]]
            try:
                results[name], self._loaded[name] = (
                    read_root(config.top, module.path, module.dialect, limits)
                    if module.path
                    else load_module(config.top, self.units.sources[name], module.dialect, limits)
                )
            except CommandError as failure:
                place = line_range(
                    FILENAME, config.file.line_of(("modules", name, "path") if module.path else ("units",))
                )
                results[name] = failure.diagnostics or [
                    {**diagnostic, "range": place} for diagnostic in failure.lines()
                ]
        return results


@contextmanager
def loader_pool(config: Config) -> Iterator[LoaderPool]:
    """Start the workers, which begin to load modules at once."""
    processes = []
    # Else the collector walks all that was loaded once more, only to exit.
    atexit.register(gc.freeze)
    with reading_many_modules():
        pool = LoaderPool(config)
        try:
            if count := _workers_for(len(pool.names)):
                processes = _start(pool, count)
            yield pool
        finally:
            for process in processes:
                process.terminate()
                process.join()
            for worker in pool.workers:
                worker.close()


def _workers_for(modules: int) -> int:
    """How many workers to start. It is 0 where a fork isn't possible, or safe."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 0
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _MOST_PROCESSES, modules // _MODULES_PER_PROCESS) - 1, 0)


def _start(pool: LoaderPool, count: int) -> list[Any]:
    forking, processes = multiprocessing.get_context("fork"), []
    load_grammar()
    # Where there are no semaphores or no more processes, those that there are do the work.
    with suppress(OSError, ImportError):
        claimed = forking.Value("i", 0)

        def claim() -> int:
            with claimed.get_lock():
                claimed.value += 1
                return int(claimed.value) - 1

        pool.claim = claim
        for _ in range(count):
            ours, theirs = forking.Pipe()
            with theirs:
                process = forking.Process(
                    target=pool.serve, args=(theirs, [ours, *pool.workers]), daemon=True
                )
                process.start()
            processes.append(process)
            pool.workers.append(ours)
    return processes


def _receive(worker: Connection) -> Any:
    try:
        return worker.recv()
    except (EOFError, ConnectionError):
        summary = "a process that was reading modules has ended"
        raise CommandError("internal_error", summary, "It may have run out of memory.") from None
