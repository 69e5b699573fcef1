"""The console's largest pages, in a company where every pair has been applied."""

from functools import partial
from urllib.parse import urlencode

import urllib3

from benchmarks.bench import milliseconds
from benchmarks.company import ENVIRONMENTS, Company
from benchmarks.measures.runs import add_runs
from benchmarks.peers import plan_timer
from benchmarks.results import Figure, Ratio, Target, in_turns
from benchmarks.workload import MODULE
from tests.support.console import forms_in
from tests.support.server import Server

VIEWS = 3


def console(bench):
    company, plan = Company(bench.scaled(ENVIRONMENTS)), plan_timer(bench)
    # Each worker has caches of its own, so with two a second view could be another worker's first.
    with Server(bench.settings(), bench.folder() / "log", "--workers", "1", timeout=600) as server:
        company.load(server.api, "http://127.0.0.1:1")
        server.api.delete("/webhooks/chat").ok()
        add_runs(server.settings, company.pairs)
        view = _viewer(server)
        first, first_plan = milliseconds(partial(view, "/")), plan()
        while "not checked yet" in view("/"):
            pass
        for address, what in (
            ("/", f"The overview of {company.pairs:,} pairs"),
            ("/environments/team-1", "An environment's page"),
        ):
            look = partial(view, address)
            after = partial(_after_write_ms, company, server.api, look)
            figures = in_turns(bench.rounds, again=partial(milliseconds, look, VIEWS), after=after, plan=plan)
            for name, when in (("again", ""), ("after", ", after a write to one environment")):
                yield Ratio(what + when, "ms", figures[name], "a plan", figures["plan"], Target(most=3))
        yield Ratio(
            "The overview, as a worker's first request", "ms", [first], "a plan", [first_plan], Target()
        )
        bench.workload.load(server.api)
        sizes = {address: len(view(address).encode()) / 1000 for address in _pages(company)}
        largest = max(sizes, key=sizes.get)
        yield Figure(
            f"The largest of {len(sizes)} pages, `{largest}`", "KB", [sizes[largest]], Target(most=300)
        )


def _pages(company):
    module = company.uses(1)[0]
    return (
        *(
            "/",
            "/runs",
            "/applied",
            "/audit",
            "/audit/reads",
            "/modules",
            "/proposals",
            "/search?q=e",
            "/reference",
        ),
        *(
            "/environments/global",
            "/environments/team-1",
            "/environments/team-1/settings",
            "/new-environment",
        ),
        *(f"/environments/team-1/{rest}" for rest in (f"modules/{module}", f"sets/{module}/history")),
        *(f"/environments/prod/{rest}" for rest in (f"modules/{MODULE}", "sets/main", "sets/main/edit")),
        *(f"/modules/{module}", f"/modules/{MODULE}", f"/compare?module={module}", "/variables/setting_0"),
    )


def _after_write_ms(company, api, look):
    company.write_to_one(api)
    return milliseconds(look)


def _viewer(server):
    """Signs in, and gives a function from an address to its page."""
    cookies = []

    def view(address, form=None):
        headers = {"Cookie": "; ".join(cookies), "Content-Type": "application/x-www-form-urlencoded"}
        method, body = ("POST", urlencode(form)) if form else ("GET", None)
        answer = urllib3.request(
            method, server.url + address, body=body, headers=headers, redirect=False, timeout=60
        )
        assert answer.status == (303 if form else 200), f"{address}: {answer.status}"
        cookies.extend(cookie.partition(";")[0] for cookie in answer.headers.getlist("Set-Cookie"))
        return answer.data.decode()

    view("/sign-in", forms_in(view("/sign-in"))[-1].fields | {"token": server.api.token})
    return view
