"""Running Terraform as a child, so that its end can be recorded, without its being able to tell.

Terraform stays in varstack's process group, and so keeps the terminal. A signal that is sent to the whole
group, as Ctrl-C is, reaches it by itself, and a second copy would make it abandon its state. A signal for
varstack alone must be passed on. The two look alike, so a second child, the witness, tells them apart: it is
in the same group, and gets only the former.
"""

import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from varstack.cli.failures import CommandError, file_error
from varstack.cli.run.launching import Launch, exec_program
from varstack.cli.run.recording import Recorder

HEARTBEAT_SECONDS = 60
_FORWARDED = frozenset(
    {
        signal.SIGINT,
        signal.SIGTERM,
        signal.SIGHUP,
        signal.SIGQUIT,
        signal.SIGUSR1,
        signal.SIGUSR2,
        signal.SIGALRM,
    }
)
# A group's members get a signal one after another, and some programs signal a child and then its group.
_DELIVERY_SECONDS = 0.05
# After a signal, the time that recording the end may still take.
_GRACE_SECONDS = 3


def supervise(launch: Callable[[], Launch], recorder: Recorder) -> NoReturn:
    """Record the start, run the program, record its end, and end as it did."""
    recorder.before_terraform()
    sys.stdout.flush()
    sys.stderr.flush()
    # With SIGCHLD ignored there would be no exit status to collect.
    on_child = signal.signal(signal.SIGCHLD, lambda *_: None)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {*_FORWARDED, signal.SIGCHLD})
    try:
        child = os.fork()
    except OSError as failure:
        recorder.finish(1)
        raise file_error("Terraform", failure, "start") from None
    if not child:
        signal.signal(signal.SIGCHLD, on_child)
        _run_child(launch, mask)
    witness = _Witness()
    threading.Thread(target=_send_heartbeats, args=(recorder,), daemon=True).start()
    status = _wait(child, witness)
    witness.close()
    _record_end(recorder, 128 - status if status < 0 else status)
    _exit_like(recorder.exit_status_for_caller(status))


def _run_child(launch: Callable[[], Launch], mask: set[int | signal.Signals]) -> NoReturn:
    try:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        exec_program(*launch())
    except CommandError as failure:
        failure.show()
        sys.stderr.flush()
    finally:
        os._exit(1)


class _Witness:
    """A process in the same group that blocks the signals, and says on request which it has got."""

    def __init__(self) -> None:
        (questions, self._questions), (self._answers, answers) = os.pipe(), os.pipe()
        self._pid = 0
        with suppress(OSError):
            self._pid = os.fork()
            if not self._pid:
                self._serve(questions, answers)
        os.close(questions)
        os.close(answers)

    def has_got(self, number: int) -> bool:
        """Whether it got the signal too. If the witness is gone it says yes, so that none comes twice."""
        try:
            os.write(self._questions, bytes([number]))
            return os.read(self._answers, 1) != b"\0"
        except OSError:
            return True

    def close(self) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)

    @staticmethod
    def _serve(questions: int, answers: int) -> NoReturn:
        try:
            # So that it keeps no pipe open, should varstack be killed.
            for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - {questions, answers}:
                with suppress(OSError):
                    os.close(descriptor)
            while question := os.read(questions, 1):
                if is_pending := question[0] in signal.sigpending():
                    signal.sigwait({question[0]})
                os.write(answers, bytes([is_pending]))
        finally:
            os._exit(0)


def _wait(child: int, witness: _Witness) -> int:
    """Pass signals on until the child ends. Gives its exit status, or minus the signal that ended it."""
    while True:
        ended, status = os.waitpid(child, os.WNOHANG)
        if ended:
            return os.waitstatus_to_exitcode(status)
        if (number := signal.sigwait({*_FORWARDED, signal.SIGCHLD})) == signal.SIGCHLD:
            continue
        time.sleep(_DELIVERY_SECONDS)
        if not witness.has_got(number):
            os.kill(child, number)
        elif number in signal.sigpending():
            # It was sent to varstack and then to the group, as `timeout` does. The witness holds only one.
            signal.sigwait({number})


def _send_heartbeats(recorder: Recorder) -> None:
    while recorder.ensure_started():
        time.sleep(HEARTBEAT_SECONDS)
        recorder.heartbeat()


def _record_end(recorder: Recorder, exit_status: int) -> None:
    """A signal cuts the wait short, so that a service that is down can't hold up a job that is cancelled."""
    finishing = threading.Thread(target=recorder.finish, args=(exit_status,), daemon=True)
    finishing.start()
    while finishing.is_alive() and _FORWARDED.isdisjoint(signal.sigpending()):
        finishing.join(_DELIVERY_SECONDS)
    finishing.join(_GRACE_SECONDS)
    if finishing.is_alive():
        recorder.warn_unfinished(exit_status, "varstack was interrupted")


def _exit_like(status: int) -> NoReturn:
    with suppress(OSError):
        sys.stderr.flush()
    if status < 0:
        # A core dump of this process would hold the values.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {-status})
        os.kill(os.getpid(), -status)
    os._exit(128 - status if status < 0 else status)
