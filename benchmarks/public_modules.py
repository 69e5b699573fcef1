"""Load and preview every module in some checked-out repositories, and compare its defaults with Terraform's.

Run as `python -m benchmarks.public_modules FOLDER...`. Nothing is fetched, and no provider is needed.
"""

import base64
import json
import os
import subprocess
import tempfile
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path

import click

from varstack.engine.budget import Budget
from varstack.engine.bundle.files import make_bundle
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import DEFAULT_LIMITS
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.engine.resolution.inputs import NO_INPUTS, EphemeralMode, Options, Stored
from varstack.engine.resolution.resolver import resolve
from varstack.engine.syntax.parser import load_grammar, parse_body
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tree import Block
from varstack.engine.values.json import encode_json

PREVIEW = Options(EphemeralMode.INCLUDE, preview=True, may_reveal=True)
COLUMNS = (
    "folders",
    "refused",
    "variables",
    "defaults",
    "unequal",
    "locals",
    "outputs",
    "errors",
    "warnings",
)


@click.command()
@click.argument("repositories", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--terraform", default="terraform", envvar="TERRAFORM", help="The program to compare with.")
def main(repositories: tuple[Path, ...], terraform: str) -> None:
    """Exits with 1 if a module is refused or a default differs.

    A preview's errors are printed to be read: with no values given, a module may truly fail.
    """
    load_grammar()
    rows: dict[str, Counter[str]] = {}
    for repository in repositories:
        counts = rows[repository.resolve().name] = Counter()
        for folder in sorted(
            {path.parent for path in repository.rglob("*.tf") if ".terraform" not in path.parts}
        ):
            counts.update(examine(folder, terraform))
    rows["all"] = total = sum(rows.values(), Counter())
    width = max(map(len, rows))
    click.echo(" " * width + "".join(f"{column:>10}" for column in (*COLUMNS, "load ms", "run ms")))
    for name, counts in rows.items():
        cells = (counts[column] for column in (*COLUMNS, "load ms", "run ms"))
        click.echo(f"{name:{width}}" + "".join(f"{cell:10,}" for cell in cells))
    raise SystemExit(bool(total["refused"] or total["unequal"]))


def examine(folder: Path, terraform: str) -> dict[str, int]:
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    files = make_bundle(
        {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}, DEFAULT_LIMITS
    ).files
    began = time.process_time()
    try:
        module = load_module(files, DEFAULT_LIMITS)
    except DiagnosticError as error:
        click.echo(f"{folder}: refused: {error.diagnostics[0].range}: {error}")
        return {"folders": 1, "refused": 1}
    loaded = time.process_time()
    resolution = resolve(module, Stored(), NO_INPUTS, PREVIEW)
    previewed = time.process_time()
    findings = [each for each in resolution.diagnostics if each.code not in ("missing_required", "deferred")]
    for each in findings:
        click.echo(f"{folder}/{each.range}: {each.severity}: {each.summary} ({each.code})")
    ours, theirs = our_defaults(module), terraforms_defaults(folder, terraform)
    unequal = sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name))
    if unequal:
        click.echo(f"{folder}: defaults differ: {', '.join(unequal)}")
    errors = sum(each.is_error for each in findings)
    counts = (
        1,
        0,
        len(module.variables),
        len(theirs),
        len(unequal),
        len(resolution.locals),
        len(resolution.outputs),
        errors,
        len(findings) - errors,
    )
    times = {"load ms": round((loaded - began) * 1000), "run ms": round((previewed - loaded) * 1000)}
    return dict(zip(COLUMNS, counts, strict=True)) | times


def our_defaults(module: Module) -> dict[str, str]:
    defaults = {name: each.default for name, each in module.variables.items()}
    return {name: canonical(encode_json(default)) for name, default in defaults.items() if default}


def terraforms_defaults(folder: Path, terraform: str) -> dict[str, str]:
    """From a module of only the variables' types and defaults, since the rest would need providers."""
    with tempfile.TemporaryDirectory() as scratch:
        names = set()
        for path in folder.glob("[!.]*.tf"):
            source = SourceText(path.read_bytes().decode(), path.name)
            blocks = [
                each
                for each in parse_body(source.text, path.name, Budget()).blocks
                if each.type == "variable"
            ]
            names |= {each.labels[0] for each in blocks if "default" in each.body.attributes}
            Path(scratch, path.name).write_bytes("".join(stripped(each, source) for each in blocks).encode())
        probe = {"locals": {"defaults": {name: f"${{jsonencode(var.{name})}}" for name in names}}}
        Path(scratch, "probe.tf.json").write_text(json.dumps(probe))
        printed = subprocess.run(
            [terraform, "console"],
            input="base64encode(jsonencode(local.defaults))",
            cwd=scratch,
            env={"PATH": os.environ["PATH"], "HOME": scratch, "CHECKPOINT_DISABLE": "1"},
            capture_output=True,
            check=True,
            text=True,
        ).stdout
    return {name: canonical(text) for name, text in json.loads(base64.b64decode(json.loads(printed))).items()}


def stripped(block: Block, source: SourceText) -> str:
    """The block's own text for its header, type and default."""
    kept = (each.range for name, each in block.body.attributes.items() if name in ("type", "default"))
    return "\n".join([source.excerpt(block.header_range) + " {", *map(source.excerpt, kept), "}", ""])


def canonical(text: str) -> str:
    """The same for equal JSON, however its strings are escaped."""
    return repr(json.loads(text, parse_float=Decimal))


if __name__ == "__main__":
    main()
