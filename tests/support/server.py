"""The real `varstack serve`, in a process of its own on loopback."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import urllib3

from tests.support.api import Api
from tests.support.programs import free_port

VARSTACK = (sys.executable, "-m", "varstack")
START_SECONDS = 90


def environment_with(settings):
    """This process's environment, with `settings` as its only VARSTACK_ variables."""
    return {name: value for name, value in os.environ.items() if not name.startswith("VARSTACK_")} | settings


class Server:
    """`settings` are environment variables. All that it prints is added to the file `log`."""

    def __init__(self, settings, log, *arguments, command=VARSTACK, timeout=60):
        self.settings = settings
        self.log = log
        self.url = f"http://127.0.0.1:{free_port()}"
        self.api = Api.of_url(self.url, timeout=timeout)
        self.process = None
        self._command = [*command, "serve", "--bind", self.url.removeprefix("http://"), *arguments]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        with self.log.open("ab") as output:
            self.process = subprocess.Popen(
                self._command,
                env=environment_with(self.settings),
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def start(self):
        self.launch()
        return self.wait_until_ready()

    def wait_until_ready(self):
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(urllib3.exceptions.HTTPError):
                if self.api.send("GET", "/readyz", {}, None).status == 200:
                    return self
            time.sleep(0.05)
        self.kill()
        raise AssertionError(f"the service did not start:\n{self.log.read_text()}")

    def stop(self):
        """As an operator would. Gives the exit status."""
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """SIGKILL for the arbiter and all its workers."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def workers_of(server):
    """Their process ids, from the log."""
    return [int(pid) for pid in re.findall(r"Booting worker with pid: (\d+)", server.log.read_text())]
