"""Time `varstack check --all` on a generated tree of Terragrunt units, beside `terragrunt run --all plan`.

Run as `python -m benchmarks.terragrunt`. The modules have no provider and no state, and Terragrunt's cache is
warm, so its plans are as quick as they can be.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

from benchmarks.check_all import HEADING, children_cpu
from benchmarks.checkouts import varstack
from benchmarks.results import Ratio, Target, in_turns
from tests.support.command_line import write_files
from tests.support.programs import require, require_terraform
from tests.support.repositories import commit

MODULES = 20
_VARIABLE = """variable "size_%d" {
  type = number
  validation {
    condition     = var.size_%d > 0
    error_message = "It must be positive."
  }
}
"""
_SHARED = """variable "region" { type = string }
variable "tags" { type = map(string) }
variable "upstream" { default = "" }
output "id" { value = var.region }
"""
_ROOT = """locals { env = read_terragrunt_config(find_in_parent_folders("env.hcl")) }
inputs = merge(local.env.locals, { tags = { unit = path_relative_to_include() } })
generate "versions" {
  path      = "versions.tf"
  if_exists = "overwrite"
  contents  = "terraform { required_version = \\">= 1.0\\" }"
}
"""
_INCLUDE = 'include "root" {\n  path = find_in_parent_folders("root.hcl")\n  merge_strategy = "deep"\n}\n'
_DEPENDENCY = 'dependency "first" {\n  config_path = "../app0"\n  mock_outputs = { id = "mock" }\n}\n'


def lay_out(top: Path, units: int) -> Path:
    """Environments of 20 units with 13 variables each. One unit in five reads another's output."""
    module = _SHARED + "".join(_VARIABLE % (number, number) for number in range(10))
    files = {f"modules/app{number}/main.tf": module for number in range(MODULES)}
    for number in range(units):
        environment, name = f"env{number // MODULES}", f"app{number % MODULES}"
        inputs = "".join(f"  size_{at} = {number + at + 1}\n" for at in range(10))
        depends = number % 5 == 4
        inputs += "  upstream = dependency.first.outputs.id\n" * depends
        files[f"live/{environment}/env.hcl"] = f'locals {{ region = "{environment}" }}'
        files[f"live/{environment}/{name}/terragrunt.hcl"] = (
            f'{_INCLUDE}{_DEPENDENCY * depends}terraform {{ source = "../../../modules/{name}" }}\n'
            f"inputs = {{\n{inputs}}}\n"
        )
    commit(write_files(top, files | {"live/root.hcl": _ROOT, ".gitignore": ".terra*\n"}))
    varstack(top, "init").check_returncode()
    return top


def _timed(
    clock: Callable[[], float], work: Callable[[], subprocess.CompletedProcess]
) -> Callable[[], float]:
    def seconds() -> float:
        began = clock()
        work().check_returncode()
        return clock() - began

    return seconds


@click.command()
@click.option("--units", default=100, type=click.IntRange(1, 1000))
@click.option("--rounds", default=3, type=click.IntRange(1, 100))
@click.option("--cpu", is_flag=True, help="Count processor time, for a machine that is busy with other work.")
def main(units: int, rounds: int, cpu: bool) -> None:
    clock = children_cpu if cpu else time.monotonic
    environ = os.environ | {"TG_TF_PATH": str(require_terraform()), "CHECKPOINT_DISABLE": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (lay_out(Path(scratch, str(count)), count) for count in (units, 10 * units))

        def plan_all() -> subprocess.CompletedProcess:
            words = [require("terragrunt"), "run", "--all", "plan", "--non-interactive"]
            return subprocess.run(words, cwd=small / "live", env=environ, capture_output=True)

        plan_all().check_returncode()
        seconds = in_turns(
            rounds,
            small=_timed(clock, lambda: varstack(small, "check", "--all")),
            theirs=_timed(clock, plan_all),
            large=_timed(clock, lambda: varstack(large, "check", "--all")),
        )
    click.echo(HEADING)
    for result in (
        Ratio(
            f"{units:,} units",
            "s",
            seconds["small"],
            "the plans",
            seconds["theirs"],
            Target(least=5),
            inverse=True,
        ),
        Ratio(
            f"{10 * units:,} units",
            "s",
            seconds["large"],
            f"{units:,} units",
            seconds["small"],
            Target(most=10),
        ),
    ):
        click.echo(f"| {' | '.join([result.work, *result.cells()])} |")


if __name__ == "__main__":
    main()
