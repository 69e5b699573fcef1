"""Move public repositories in with `init` and `sync --yes`, and compare each pair's values with Terraform's.

Run as `python -m benchmarks.moving_in CHECKOUT...`. Nothing is fetched, and no checkout is changed.
"""

import base64
import json
import subprocess
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import click

from benchmarks.checkouts import copy_and_init, declarations_only, terraform, varstack
from tests.support.api import ADMIN_TOKEN
from tests.support.server import Server

# The var files that each repository's own pipeline gives a root, as globs, in order.
VAR_FILES = {
    "govuk-infrastructure": (
        "{path}/terraform.tfvars",
        "terraform/variables/{environment}/common.tfvars",
        "terraform/variables/{environment}/{folder}.tfvars",
    ),
    "azure-platform-terraform": ("environments/{environment}/{environment}.tfvars",),
    "aks-sds-deploy": ("environments/{folder}/{environment}.tfvars",),
    "ccd-shared-infrastructure": ("{environment}.tfvars",),
    "cstar-infrastructure": ("{path}/*/{environment}/terraform.tfvars",),
    "ds-infrastructure-web": ("{path}/_vars/{environment}/*.auto.tfvars",),
    "dtos-cohort-manager": ("{path}/environments/{environment}.tfvars",),
    "infrastructure": ("{path}/projects/{environment}.tfvars",),
    "io-infra": ("{path}/env/{environment}/terraform.tfvars",),
    "solutions-terraform-cloudbuild-gitops": ("{path}/terraform.tfvars",),
    "teacher-services-cloud": ("{path}/config/{environment}.tfvars.json",),
}
COLUMNS = ("pairs", "valid", "equal", "fetched", "values")


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(checkouts: tuple[Path, ...]) -> None:
    """Exits with 1 if a pair's values differ, or `check --all` and the service disagree."""
    if unknown := {checkout.resolve().name for checkout in checkouts} - VAR_FILES.keys():
        raise click.BadParameter(f"{', '.join(unknown)} is none of {', '.join(VAR_FILES)}")
    rows = {checkout.resolve().name: move_in(checkout) for checkout in checkouts}
    rows["all"] = total = sum(rows.values(), Counter())
    click.echo(" " * 38 + "".join(f"{column:>9}" for column in COLUMNS))
    for name, counts in rows.items():
        click.echo(f"{name:38}" + "".join(f"{counts[column]:9,}" for column in COLUMNS))
    raise SystemExit(total["equal"] != total["pairs"])


def move_in(checkout: Path) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        top, paths = copy_and_init(checkout, Path(scratch))
        settings = {"VARSTACK_DATA_DIR": f"{scratch}/data", "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}
        with Server(settings, Path(scratch, "log"), "--workers", "1") as server:
            service = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": ADMIN_TOKEN}
            varstack(top, "sync", "--yes", **service).check_returncode()
            varstack(top, "sync", "--dry-run", "--exit-code", **service).check_returncode()
            items = server.api.items("/status")
            if verdicts(items) != verdicts(
                json.loads(varstack(top, "check", "--all", "--json").stdout)["items"]
            ):
                raise SystemExit(f"{top.name}: `check --all` and the service disagree")
            return sum((compare(server.api, top, paths[item["module"]], item) for item in items), Counter())


def verdicts(items):
    return [
        (
            item["environment"],
            item["module"],
            item["valid"],
            sorted(each["summary"] for each in item["diagnostics"]),
        )
        for item in items
    ]


def compare(api, top: Path, path: str, item) -> Counter[str]:
    """A pair that needs the pipeline's own inputs can't be fetched here, so its report stands in."""
    environment, module = item["environment"], item["module"]
    for found in item["diagnostics"]:
        if found["severity"] == "error":
            click.echo(f"{top.name}: {module} in {environment}: {found['summary']}")
    fetch = api.tfvars(environment, module, defaults="include")
    if fetch.status == 200:
        ours = fetch.json
    else:
        report = api.resolve(environment, module, reveal=True)
        ours = {name: each.get("value") for name, each in report["variables"].items()}
    theirs = terraforms_values(top / path, var_files(top, path, environment))
    if unequal := sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name)):
        click.echo(f"{top.name}: {module} in {environment} differs: {', '.join(unequal)}")
    counts = (1, item["valid"], not unequal, fetch.status == 200, len(theirs))
    return Counter(dict(zip(COLUMNS, map(int, counts), strict=True)))


def var_files(top: Path, path: str, environment: str) -> list[Path]:
    names = {"path": path, "folder": Path(path).name, "environment": environment}
    return [file for glob in VAR_FILES[top.name] for file in sorted(top.glob(glob.format(**names)))]


def terraforms_values(folder: Path, files: list[Path]):
    with tempfile.TemporaryDirectory() as scratch:
        names = declarations_only(folder, Path(scratch))
        probe = {"locals": {"values": {name: f"${{var.{name}}}" for name in names}}}
        Path(scratch, "probe.tf.json").write_text(json.dumps(probe))
        try:
            printed = terraform(Path(scratch), "console", files, "base64encode(jsonencode(local.values))")
        except subprocess.CalledProcessError as failure:
            raise SystemExit(f"{folder}: {failure.stderr}") from None
    return json.loads(base64.b64decode(json.loads(printed.splitlines()[-1])), parse_float=Decimal)


if __name__ == "__main__":
    main()
