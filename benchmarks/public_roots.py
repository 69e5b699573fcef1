"""Resolve the roots of some public repositories with their children, and with the values that each keeps.

Run as `python -m benchmarks.public_roots CHECKOUT...`. Nothing is fetched, and no provider is needed.
"""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from varstack.cli.local_module import read_module
from varstack.engine.diagnostics import DiagnosticError, Severity
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.resolution.inputs import Inputs, Options, Stored, VarFile
from varstack.engine.resolution.resolver import resolve

COLUMNS = ("roots", "refused", "calls", "not read", "runs", "instances", "errors", "warnings", "most steps")


class Root(NamedTuple):
    """Each of the `runs` is the var files of one plan. `data` are folders that a plan finds in the root's."""

    folder: Path
    runs: list[list[Path]]
    data: list[Path]


def vpc_examples(checkout: Path) -> Iterator[Root]:
    for folder in sorted(checkout.glob("examples/*/")):
        yield Root(folder, [], [])


def fabric_stages(checkout: Path) -> Iterator[Root]:
    """With the values and the data that the repository's own tests plan them with."""
    for folder in sorted(checkout.glob("fast/stages/*/")):
        tests = checkout / "tests/fast/stages" / f"s{folder.name.replace('-', '_')}"
        yield Root(folder, [[each] for each in sorted(tests.glob("*.tfvars"))], sorted(tests.glob("data-*/")))


def govuk_deployments(checkout: Path) -> Iterator[Root]:
    for folder in sorted(checkout.glob("terraform/deployments/*/")):
        own = sorted(checkout.glob(f"terraform/variables/*/{folder.name}.tfvars"))
        yield Root(folder, [[each.with_name("common.tfvars"), each] for each in own], [])


ROOTS = {
    "terraform-aws-vpc": vpc_examples,
    "cloud-foundation-fabric": fabric_stages,
    "govuk-infrastructure": govuk_deployments,
}


@click.command()
@click.argument("checkouts", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(checkouts: tuple[Path, ...]) -> None:
    """Exits with 1 if a root is refused, or has an error other than a missing value."""
    rows: dict[str, Counter[str]] = {}
    for checkout in checkouts:
        if (name := checkout.resolve().name) not in ROOTS:
            raise click.BadParameter(f"{name} is none of {', '.join(ROOTS)}")
        counts = rows[name] = Counter()
        for root in ROOTS[name](checkout):
            if any(root.folder.glob("*.tf")):
                examine(root, counts)
    click.echo(" " * 24 + "".join(f"{column:>11}" for column in COLUMNS))
    for name, counts in rows.items():
        click.echo(f"{name:24}" + "".join(f"{counts[column]:11,}" for column in COLUMNS))
    raise SystemExit(any(counts["refused"] or counts["errors"] for counts in rows.values()))


def examine(root: Root, counts: Counter[str]) -> None:
    bundle = read_module(root.folder).bundle
    data = {
        f"{bundle.path}/{path.relative_to(folder.parent)}": path.read_bytes()
        for folder in root.data
        for path in folder.rglob("*")
        if path.is_file()
    }
    counts["roots"] += 1
    began = time.process_time()
    try:
        module = load_module({**bundle.files, **data}, DEFAULT_LIMITS, path=bundle.path)
    except DiagnosticError as error:
        click.echo(f"{root.folder}: refused: {error.diagnostics[0].range}: {error}")
        counts["refused"] += 1
        return
    graph = module.graph
    click.echo(f"{root.folder}: {len(graph.children)} calls, loaded in {time.process_time() - began:.2f} s")
    counts.update({"calls": len(graph.children), "not read": len(graph.notes)})
    for run in root.runs or [[]]:
        files = {path.name: path.read_text(encoding="utf-8") for path in run}
        inputs = Inputs(files=files, args=tuple(map(VarFile, files)))
        for preview in (False, True):
            resolution = resolve(module, Stored(), inputs, Options(preview=preview, workspace=None))
            counts["most steps"] = max(counts["most steps"], resolution.effort)
        counts["runs"] += 1
        if resolution.reusable:
            counts["instances"] += sum(map(len, resolution.reusable.walked.instances.values()))
        for found in resolution.diagnostics:
            if found.severity is not Severity.INFO and found.code not in ("missing_required", "undeclared"):
                counts[f"{found.severity}s"] += 1
                values = "/".join(run[-1].parts[-2:]) if run else "no values"
                click.echo(f"  {values}: {found.range}: {found.severity}: {found.summary} ({found.code})")


if __name__ == "__main__":
    main()
