"""What every measure works with: the options, fresh services, and clocks."""

import itertools
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.workload import Workload
from tests.support.api import ADMIN_TOKEN, KEY
from tests.support.postgresql import PostgreSQL
from tests.support.server import Server

WORKERS = 2
PROBE_SECONDS = 0.01


@dataclass
class Bench:
    """With no `postgresql`, services use SQLite. `scale` shrinks the large measures for a quick look.

    `module` is the folder of the real module that the workload was made from, if any.
    """

    scratch: Path
    postgresql: PostgreSQL | None
    workload: Workload
    module: Path | None
    rounds: int
    seconds: int
    scale: float
    _numbers: itertools.count = field(default_factory=itertools.count)

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def folder(self):
        made = self.scratch / str(next(self._numbers))
        made.mkdir()
        return made

    def settings(self):
        """Of a new, empty store."""
        settings = {
            "VARSTACK_DATA_DIR": str(self.folder()),
            "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN,
            "VARSTACK_KEYS": KEY,
        }
        if self.postgresql:
            settings["VARSTACK_DATABASE_URL"] = self.postgresql.url(self.postgresql.new_database())
        return settings

    @contextmanager
    def service(self, workload=None, workers=WORKERS):
        """`varstack serve` with its defaults and the workload loaded. Its `token` is a resolver's."""
        with Server(self.settings(), self.folder() / "log", "--workers", str(workers), timeout=600) as server:
            (workload or self.workload).load(server.api)
            server.token = server.api.as_role("resolver").token
            yield server


def slowest_meanwhile(work, probe):
    """The time of the work, and that of the slowest of the probes that follow each other until it ends."""
    with ThreadPoolExecutor(1) as background:
        working, probes = background.submit(milliseconds, work), [milliseconds(probe)]
        while not working.done():
            time.sleep(PROBE_SECONDS)
            probes.append(milliseconds(probe))
        return working.result(), max(probes)


def milliseconds(work, times=1):
    """The median time of the work."""

    def once():
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(times))


def workers_megabytes(server, figure="VmRSS"):
    """The resident memory of the largest worker. It reads /proc, so it needs Linux."""
    lines = (line for worker in _workers(server) for line in (worker / "status").read_text().splitlines())
    return max(int(line.split()[1]) for line in lines if line.startswith(figure)) / 1024


def workers_seconds(server):
    """The processor time that they have used, which other programs on the machine disturb little."""
    fields = [(worker / "stat").read_text().rpartition(")")[2].split() for worker in _workers(server)]
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")


def _workers(server):
    arbiter = server.process.pid
    return [
        Path("/proc", pid) for pid in Path(f"/proc/{arbiter}/task/{arbiter}/children").read_text().split()
    ]
