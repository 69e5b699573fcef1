"""Showing on stderr that long work is going on. Short work shows nothing."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import click

from varstack.cli.output.terminal import is_terminal, note

QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_LOG_SECONDS = 10.0


class Progress:
    def __init__(self, label: str, total: int | None) -> None:
        self.done = 0
        self._label = label
        self._total = total
        self._started = time.monotonic()

    def __str__(self) -> str:
        count = f" {self.done:,} of {self._total:,}" if self._total else ""
        return f"{self._label}...{count} ({time.monotonic() - self._started:.0f} s)"


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Progress]:
    """Show progress during the block. With a `total`, add to `done` as the work goes."""
    state, finished = Progress(label, total), threading.Event()
    reporter = threading.Thread(target=_redraw if is_terminal(sys.stderr) else _log, args=(state, finished))
    reporter.start()
    try:
        yield state
    finally:
        finished.set()
        reporter.join()


def _redraw(state: Progress, finished: threading.Event) -> None:
    line, pause = "", QUIET_SECONDS
    while not finished.wait(pause):
        line, pause = str(state), _REDRAW_SECONDS
        click.echo(f"{line}\r", nl=False, err=True)
    if line:
        click.echo(f"{' ' * len(line)}\r", nl=False, err=True)


def _log(state: Progress, finished: threading.Event) -> None:
    pause = QUIET_SECONDS
    while not finished.wait(pause):
        note(str(state))
        pause = _LOG_SECONDS
