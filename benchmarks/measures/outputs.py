"""What reading other stacks' outputs costs a fetch and a plan, and what publishing costs."""

import itertools
import os
import sys
from functools import partial
from pathlib import Path

from benchmarks import wrk
from benchmarks.bench import milliseconds
from benchmarks.peers import PLANS, Terraform, plan_timer
from benchmarks.results import Ratio, Target, in_turns
from benchmarks.workload import MODULE, TFVARS, Workload
from tests.support.command_line import write_files
from tests.support.outputs import publish, store
from tests.support.programs import require

STACKS, EXPRESSIONS, READERS = 10, 20, 1000
_PRODUCER = 'output "id" { value = "first" }\n'
_STACKS = [f"stack{number}" for number in range(STACKS)]
# Half of the expressions read an output, and each of the others reads one of those.
_READS = {f"id_{number}": f"output.{stack}.id" for number, stack in enumerate(_STACKS)}
_EXPRESSIONS = _READS | {f"{name}_name": f'"${{environment.name}}-${{var.{name}}}"' for name in _READS}
_DEPENDENCY = 'dependency "%s" {\n  config_path = "../%s"\n}\n'


def _reading_workload(workload):
    declarations = "".join(f'variable "{name}" {{ default = "" }}\n' for name in _EXPRESSIONS)
    return Workload({**workload.files, "reading.tf": declarations}, workload.values, workload.varied)


def _add_stacks(api):
    """`prod` gets the expressions, and `plain` the same values as literals."""
    for stack in _STACKS:
        api.upload(stack, _PRODUCER).ok()
    api.patch("/environments/prod", {"uses": dict.fromkeys(_STACKS, "latest")}).ok()
    for stack in _STACKS:
        publish(api, "prod", stack, id="first").ok()
    store(api, "prod/reading", {"modules": [MODULE]}, **_EXPRESSIONS).ok()
    api.environment("plain", inherits=["global"], uses={MODULE: "latest"}).ok()
    api.put_set("plain/main", api.tfvars("prod", MODULE).ok().json).ok()


def reading(bench):
    with bench.service(_reading_workload(bench.workload), workers=1) as server:
        _add_stacks(server.api)

        def fetch(path):
            return wrk.run(
                server.url + path, wrk.bearer(server.token), bench.seconds, connections=1
            ).median_ms

        plain = TFVARS.replace("/prod/", "/plain/")
        figures = in_turns(bench.rounds, ours=partial(fetch, TFVARS), plain=partial(fetch, plain))
    work = f"A repeated fetch that reads {STACKS} outputs through {EXPRESSIONS} expressions"
    yield Ratio(
        work, "ms", figures["ours"], "the same values as literals", figures["plain"], Target(most=1.2)
    )


def dependencies(bench):
    """Terragrunt's part is a plan with the `dependency` blocks, less its plan with the values as inputs."""
    terragrunt, workload, tree = require("terragrunt"), _reading_workload(bench.workload), bench.folder()
    with bench.service(workload) as server:
        _add_stacks(server.api)
        tfvars = server.api.tfvars("prod", MODULE).text
        terraform = Terraform(workload, tfvars, bench.folder())
        path = f"{Path(terraform.program).parent}{os.pathsep}{os.environ['PATH']}"

        def unit(name, files, config, *words):
            folder = write_files(tree / name, {**files, "terragrunt.hcl": config})
            command = [terragrunt, "--working-dir", folder, "run", "--", *words]
            return partial(terraform.run, command, PATH=path, TG_TF_PATH=terraform.program)

        for stack in _STACKS:
            unit(stack, {"main.tf": _PRODUCER}, "", "apply", "-auto-approve")()
        files = workload.files
        blocks = "".join(_DEPENDENCY % (stack, stack) for stack in _STACKS)
        inputs = "".join(
            f"{name} = dependency.{stack}.outputs.id\n" for name, stack in zip(_READS, _STACKS, strict=True)
        )
        literals = "".join(f'{name} = "first"\n' for name in _READS)
        run = [
            sys.executable,
            "-m",
            "varstack",
            "run",
            "-e",
            "prod",
            "-m",
            MODULE,
            "--",
            terraform.program,
            "plan",
        ]
        plans = {
            "ours": partial(terraform.run, run, VARSTACK_URL=server.url, VARSTACK_TOKEN=server.token),
            "bare": terraform.plan,
            "with": unit("with", files, f"{blocks}inputs = {{\n{inputs}}}\n", "plan"),
            "without": unit("without", files, f"inputs = {{\n{literals}}}\n", "plan"),
        }
        in_turns(1, **plans)
        figures = in_turns(
            bench.rounds, **{name: partial(milliseconds, plan, PLANS) for name, plan in plans.items()}
        )
    ours, theirs = (
        [whole - part for whole, part in zip(figures[one], figures[other], strict=True)]
        for one, other in (("ours", "bare"), ("with", "without"))
    )
    work = f"What `run` adds to a plan that reads {STACKS} other stacks"
    yield Ratio(work, "ms", ours, "Terragrunt's `dependency` blocks", theirs, Target(most=1 / 3))


def publishing(bench):
    """Each reader has a value of its own, so none is checked for another."""
    count, varied, numbers = bench.scaled(READERS), bench.workload.varied, itertools.count()
    with bench.service(workers=1) as server:
        api = server.api
        api.upload("hub", _PRODUCER).ok()
        api.patch("/environments/global", {"uses": {"hub": "latest"}}).ok()
        readers = {
            f"team-{number}": {"inherits": ["global"], "uses": {MODULE: "latest"}} for number in range(count)
        }
        api.post("/changes", {"environments": readers}).ok()
        api.put_set(
            "global/reading", entries={varied: {"expr": '"${output.hub.id}-${environment.name}"'}}, rank=1
        ).ok()

        def publish_anew():
            answer = publish(
                api, "global", "hub", options={"impact": "summary"}, id=f"id-{next(numbers)}"
            ).ok()
            assert sum(effect["group"]["count"] for effect in answer["impact"]) >= count

        publish_anew()
        figures = in_turns(bench.rounds, ours=partial(milliseconds, publish_anew), plan=plan_timer(bench))
    work = f"Publishing an output that {count:,} pairs read"
    yield Ratio(work, "ms", figures["ours"], "a plan", figures["plan"], Target(most=10))
