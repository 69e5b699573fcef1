"""The console's two largest pages."""

import itertools
from functools import partial
from urllib.parse import urlencode

import urllib3

from benchmarks.bench import milliseconds
from benchmarks.results import Figure, Target, in_turns
from benchmarks.workload import MODULE, generated
from tests.support.console import forms_in
from tests.support.server import Server

ENVIRONMENTS = 50
MODULES = 40
# Of each module on the overview, but for the workload's own.
VARIABLES = 30
VIEWS = 5
_numbers = itertools.count()


def console(bench):
    environments, modules = bench.scaled(ENVIRONMENTS), bench.scaled(MODULES)
    # Each worker has caches of its own, so with two a second view could be another worker's first.
    with Server(bench.settings(), bench.folder() / "log", "--workers", "1") as server:
        bench.workload.load(server.api)
        fill(server.api, environments, modules)
        view = _viewer(server)
        pages = {
            f"/environments/prod/modules/{MODULE}": ('class="variable ', "a module of {:,} variables"),
            "/": ('class="cell ', f"the overview of {environments} environments by {modules} modules"),
        }
        for address, (marker, what) in pages.items():
            shown = view(address).count(marker)
            assert shown >= (modules if address == "/" else len(bench.workload.values))
            look = partial(view, address)
            after = partial(_after_write_ms, server.api, bench.workload.varied, look)
            cases = {
                "first after a write to one environment": partial(after, "prod/own"),
                "first after a write to the parent of all": partial(after, "global/main"),
                "again": partial(milliseconds, look, VIEWS),
            }
            for when, figures in in_turns(bench.rounds, **cases).items():
                yield Figure(f"The console: {what.format(shown)}, {when}", "ms", figures, Target())


def fill(api, environments, modules):
    """Each environment, `prod` too, inherits `global`, has a value of its own and uses every module."""
    small = generated(VARIABLES, rules=6)
    names = [f"service-{number}" for number in range(1, modules)]
    for name in names:
        files = {file: f"# {name}\n{text}" for file, text in small.files.items()}
        api.put(f"/modules/{name}/versions/1.0.0", {"files": files}).ok()
    settings = {"inherits": ["global"], "uses": dict.fromkeys([MODULE, *names], "latest")}
    for owner in ("prod", *(f"team-{number}" for number in range(1, environments))):
        own = {f"{owner}/own": {"rank": 1, "variables": {small.varied: {"value": owner}}}}
        api.post("/changes", {"environments": {owner: settings}, "sets": own}).ok()


def _after_write_ms(api, name, look, place):
    api.patch_set(place, {name: {"value": f"value-{next(_numbers)}"}}).ok()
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
