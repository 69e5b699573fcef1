"""Fetches, beside what teams do today."""

import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from benchmarks import wrk
from benchmarks.bench import milliseconds
from benchmarks.peers import Terraform, bare_flask, vault_reading
from benchmarks.results import Ratio, Target, in_turns
from benchmarks.workload import MODULE, TFVARS, generated
from varstack.one_file.building import NAME, build

PLANS = 7


def get(bench):
    with bench.service() as server:
        answer = server.api.tfvars("prod", MODULE).ok()
        header = wrk.bearer(server.token)
        with (
            vault_reading(answer.json, bench.folder()) as vault,
            bare_flask(answer.text, bench.folder()) as flask,
            bare_flask(answer.text, bench.folder(), own_worker=True) as tuned,
        ):
            figures = in_turns(
                bench.rounds,
                ours=lambda: wrk.run(server.url + TFVARS, header, bench.seconds).per_second,
                vault=lambda: wrk.run(*vault, bench.seconds).per_second,
                flask=lambda: wrk.run(flask, header, bench.seconds).per_second,
                tuned=lambda: wrk.run(tuned, header, bench.seconds).per_second,
            )
    for beside, theirs, least in (
        ("Vault", "vault", 1),
        ("bare Flask", "flask", 0.5),
        ("bare Flask on varstack's worker", "tuned", 0.5),
    ):
        yield Ratio("GET tfvars", "a second", figures["ours"], beside, figures[theirs], Target(least=least))


def post(bench):
    yield from _post(bench, bench.workload, "POST with a new `-var`", Target(least=50))
    yield from _post(bench, generated(rules=30), "POST with a new `-var` and 30 rules", Target(least=25))


def run(bench):
    one_file = bench.folder() / NAME
    one_file.write_bytes(build())
    clients = {"`varstack run`": ("-m", "varstack"), f"`{NAME} run`": (one_file,)}
    with bench.service() as server:
        terraform = Terraform(bench.workload, server.api.tfvars("prod", MODULE).text, bench.folder())
        words = ("run", "-e", "prod", "-m", MODULE, "--", terraform.program, "plan")
        settings = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": server.token}
        runs = {
            name: partial(
                milliseconds, partial(terraform.run, [sys.executable, *client, *words], **settings), PLANS
            )
            for name, client in clients.items()
        }
        figures = in_turns(bench.rounds, **runs, plan=lambda: milliseconds(terraform.plan, PLANS))
    for name in clients:
        added = [whole - plan for whole, plan in zip(figures[name], figures["plan"], strict=True)]
        work = f"{name}, added to Terraform's time"
        yield Ratio(work, "ms", added, "`terraform plan`", figures["plan"], Target(most=1))


def _post(bench, workload, work, target):
    with bench.service(workload) as server:
        tfvars = server.api.tfvars("prod", MODULE).ok().text
        folders = [Terraform(workload, tfvars, bench.folder()) for _ in range(wrk.CONNECTIONS)]
        request = (server.url + TFVARS, wrk.bearer(server.token), bench.seconds, workload.varied)
        figures = in_turns(
            bench.rounds,
            alone=lambda: wrk.run(*request, connections=1).median_ms,
            busy=lambda: wrk.run(*request).median_ms,
            plan=lambda: milliseconds(folders[0].plan, PLANS),
            plans=lambda: _plans_at_once(folders),
        )
    many = f"{wrk.CONNECTIONS} at once"
    for load, ours, beside, theirs in (
        ("one at a time", "alone", "`terraform plan`", "plan"),
        (many, "busy", f"`terraform plan`, {many}", "plans"),
        (many, "busy", "a lone `terraform plan`", "plan"),
    ):
        yield Ratio(f"{work}, {load}", "ms", figures[ours], beside, figures[theirs], target, inverse=True)


def _plans_at_once(folders):
    with ThreadPoolExecutor(len(folders)) as pool:
        return statistics.median(pool.map(lambda terraform: milliseconds(terraform.plan, 3), folders))
