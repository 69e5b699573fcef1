"""Writes and statuses in a company, on one worker, with review and a webhook on."""

import time
from contextlib import contextmanager
from functools import partial

from benchmarks.bench import milliseconds, slowest_meanwhile, workers_megabytes, workers_seconds
from benchmarks.company import ENVIRONMENTS, Company
from benchmarks.peers import plan_timer
from benchmarks.results import Figure, Ratio, Target
from tests.support.server import Server
from tests.support.stub_server import StubServer, page

_DELIVERY_SECONDS = 600


def writes(bench):
    company, plan = Company(bench.scaled(ENVIRONMENTS)), plan_timer(bench)
    with _serving(bench, company) as served:
        first, first_plan = served.settled(company.write_shared), plan()
        rounds = [(*served.round(), plan()) for _ in range(bench.rounds)]
        sizes = [served.kilobytes(form) for form in ("whole", "summary")]
        served.restart()
        restarted, restarted_plan = milliseconds(partial(company.write_shared, served.api)), plan()
    undeclared, declared, slowest, statuses, plans = map(list, zip(*rounds, strict=True))
    for work, ours, theirs, most in (
        ("A write to `global` of a name that no module declares", undeclared, plans, 3),
        ("The same for a name that every module declares", declared, plans, 25),
        ("That write, the first time", [first], [first_plan], 40),
        ("That write, as a restarted worker's first request", [restarted], [restarted_plan], 40),
        ("The slowest fetch from the same worker meanwhile", slowest, plans, 3),
        ("All of `/status` again, after a write to one environment", statuses, plans, 10),
    ):
        yield Ratio(work, "ms", ours, "a plan", theirs, Target(most=most))
    yield Figure("That write's answer", "KB", sizes[:1], Target())
    yield Figure("The same with `impact=summary`", "KB", sizes[1:], Target())


def tenfold(bench):
    """Each round is on a restarted worker, so that neither size is helped by fitting in the cache."""
    (times, peaks), (large_times, large_peaks) = (
        map(list, zip(*_after_restarts(bench, Company(factor * bench.scaled(ENVIRONMENTS))), strict=True))
        for factor in (1, 10)
    )
    work, beside = "That write in ten times the company", "the company"
    yield Ratio(f"{work}: processor time", "s", large_times, beside, times, Target(most=12))
    yield Ratio(f"{work}: the worker's peak memory", "MB", large_peaks, beside, peaks, Target(most=12))


def _after_restarts(bench, company):
    """Each round's processor time until the answer, and its peak memory until the webhook is called."""
    # Only to fill it sooner.
    with _serving(bench, company, VARSTACK_MAX_CHECK_STEPS="1") as served:
        del served.server.settings["VARSTACK_MAX_CHECK_STEPS"]
        for _ in range(bench.rounds):
            served.restart()
            with served.until_announced():
                began = workers_seconds(served.server)
                answer = company.write_shared(served.api)
                seconds = workers_seconds(served.server) - began
            yield seconds, workers_megabytes(served.server, "VmHWM")
            assert (len(answer["impact"]), answer["diagnostics"]) == (company.pairs, []), "it needs a verdict"


@contextmanager
def _serving(bench, company, **settings):
    with (
        StubServer(page(200)) as receiver,
        Server(bench.settings() | settings, bench.folder() / "log", "--workers", "1", timeout=3600) as server,
    ):
        company.load(server.api, receiver.url)
        yield _Served(company, server, receiver)


class _Served:
    def __init__(self, company, server, receiver):
        self.company, self.server, self.api, self._receiver = company, server, server.api, receiver

    def round(self):
        company, api = self.company, self.api
        undeclared = self.settled(company.write_undeclared)
        self.settled(lambda _: api.patch_set("global/main", {"nobodys": None}).ok())
        self._fetch()
        with self.until_announced():
            declared, slowest = slowest_meanwhile(partial(company.write_shared, api), self._fetch)
        self._statuses()
        self.settled(company.write_to_one)
        return undeclared, declared, slowest, milliseconds(self._statuses)

    def kilobytes(self, form):
        with self.until_announced():
            return len(self.company.write_shared(self.api, impact=form).text) / 1000

    def restart(self):
        self.server.stop()
        self.server.start()

    def settled(self, write):
        """The time of a write. Its webhook is waited for, so that it doesn't run into the next measure."""
        with self.until_announced():
            return milliseconds(partial(write, self.api))

    @contextmanager
    def until_announced(self):
        before, deadline = len(self._receiver.received), time.monotonic() + _DELIVERY_SECONDS
        yield
        while len(self._receiver.received) == before:
            assert time.monotonic() < deadline, "the webhook must be called"
            time.sleep(0.05)

    def _fetch(self):
        self.api.tfvars("team-0", self.company.uses(0)[0]).ok()

    def _statuses(self):
        assert len(self.api.items("/status")) == self.company.pairs
