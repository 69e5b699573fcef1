"""Running varstack and Terraform on a copy of a checked-out repository."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from tests.support.programs import require_terraform
from tests.support.server import VARSTACK, environment_with
from varstack.engine.budget import Budget
from varstack.engine.syntax.parser import parse_body
from varstack.engine.syntax.source import SourceText


def varstack(folder: Path, *words: str, **settings: str) -> subprocess.CompletedProcess[str]:
    command = [*VARSTACK, *words]
    return subprocess.run(command, cwd=folder, env=environment_with(settings), capture_output=True, text=True)


def copy_and_init(checkout: Path, scratch: Path) -> tuple[Path, dict[str, str]]:
    """The copy, and the path of each module that `init` found in it."""
    top = scratch / checkout.resolve().name
    shutil.copytree(checkout, top, symlinks=True, ignore=shutil.ignore_patterns(".git", "varstack.toml"))
    ran = varstack(top, "init", "--json")
    if ran.returncode:
        raise SystemExit(ran.stderr)
    return top, json.loads(ran.stdout)["modules"]


def declarations_only(folder: Path, into: Path) -> set[str]:
    """Write a module of only the variables' types and defaults, since the rest would need providers.

    A required one defaults to null. Gives their names.
    """
    names, lines = set(), []
    for path in sorted(folder.glob("[!.]*.tf")):
        source = SourceText(path.read_bytes().decode(), path.name)
        for block in parse_body(source.text, path.name, Budget()).blocks:
            if block.type == "variable":
                names.add(block.labels[0])
                given = block.body.attributes
                kept = ("type", "default", "nullable") if "default" in given else ("type",)
                lines += [source.excerpt(block.header_range) + " {"]
                lines += [source.excerpt(given[name].range) for name in kept if name in given]
                lines += ["}" if "default" in given else "default = null\n}"]
    (into / "variables.tf").write_bytes("\n".join([*lines, ""]).encode())
    return names


def terraform(folder: Path, subcommand: str, var_files: list[Path], text: str = "") -> str:
    return subprocess.run(
        [require_terraform(), subcommand, "-no-color", *(f"-var-file={file}" for file in var_files)],
        input=text,
        cwd=folder,
        env={"PATH": os.environ["PATH"], "HOME": str(folder), "CHECKPOINT_DISABLE": "1"},
        capture_output=True,
        check=True,
        text=True,
    ).stdout
