"""Resolving a root with its children, in process, beside `terraform plan` of the tree without resources."""

import json
import posixpath
import subprocess
from functools import partial

from benchmarks import trees
from benchmarks.bench import milliseconds
from benchmarks.results import Ratio, Target, in_turns
from tests.support.programs import require_terraform
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import Inputs, Options, Stored
from varstack.engine.resolution.resolver import resolve


def children(bench):
    roots = {f"a root with {trees.INSTANCES} child instances": trees.many_instances()}
    if example := next(iter(bench.module.glob("examples/complete")), None) if bench.module else None:
        roots["`examples/complete`"] = trees.from_folder(example)
    for name, tree in roots.items():
        module = load_module(tree.files, DEFAULT_LIMITS, path=tree.path)
        figures = in_turns(
            bench.rounds,
            fetch=partial(milliseconds, partial(_resolve, module, tree, preview=False), 15),
            report=partial(milliseconds, partial(_resolve, module, tree, preview=True), 15),
            plan=partial(milliseconds, _planner(tree, bench.folder()), 3),
        )
        for what, ours, least in (
            ("A fresh resolve", "fetch", 25),
            ("With every local and output", "report", None),
        ):
            beside, target = "`terraform plan`", Target(least=least)
            yield Ratio(f"{what}: {name}", "ms", figures[ours], beside, figures["plan"], target, inverse=True)


def _resolve(module, tree, preview):
    resolution = resolve(module, Stored(), Inputs(values=tree.values), Options(preview=preview))
    assert resolution.valid and resolution.reusable.walked.instances, resolution.diagnostics


def _planner(tree, folder):
    values = {posixpath.join(tree.path, "terraform.tfvars.json"): json.dumps(tree.values)}
    for name, text in (tree.without_resources() | values).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    environment = {"HOME": str(folder), "CHECKPOINT_DISABLE": "1"}
    run = partial(
        subprocess.run, cwd=folder / tree.path, env=environment, stdout=subprocess.DEVNULL, check=True
    )
    run([require_terraform(), "init", "-input=false"])
    return partial(run, [require_terraform(), "plan", "-input=false"])
