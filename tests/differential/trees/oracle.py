"""Terraform's answers to trees, many to a working directory."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tests.conformance.casebook import read_exactly
from tests.conformance.recording import note

_OWNER = re.compile(r"(?<![A-Za-z0-9])t\d+(?![A-Za-z0-9])")


@dataclass
class Answer:
    """`outputs` have the value and the type of each that is wholly known, and else None."""

    diagnostics: list[dict] = field(default_factory=list)
    outputs: dict[str, tuple | None] = field(default_factory=dict)
    crashed: bool = False

    @property
    def errors(self):
        return [each for each in self.diagnostics if each["severity"] == "error"]


def ask(terraform, trees):
    """A plan stops at the first stage that fails, so it is run again without the trees that it refused."""
    answers, left = {}, list(trees)
    with tempfile.TemporaryDirectory() as scratch:
        folder = _Folder(terraform, Path(scratch), trees)
        while left:
            found, crashed = folder.plan()
            refused = [tree for tree in left if Answer(found.get(tree.name, [])).errors]
            if not refused and crashed:
                return answers | _apart(terraform, left)
            outputs = {} if refused else folder.outputs()
            for tree in refused or list(left):
                own = {name: each for name, each in outputs.items() if name.startswith(f"{tree.name}_")}
                answers[tree.name] = Answer(found.get(tree.name, []), own)
                folder.remove(tree)
                left.remove(tree)
    return answers


def _apart(terraform, trees):
    """For a failure that names no tree."""
    if len(trees) == 1:
        return {trees[0].name: Answer(crashed=True)}
    half = len(trees) // 2
    return ask(terraform, trees[:half]) | ask(terraform, trees[half:])


class _Folder:
    def __init__(self, terraform, path, trees):
        self._terraform, self._path, self._installed = terraform, path, False
        for tree in trees:
            for name, text in {**tree.files, f"{tree.name}.auto.tfvars": tree.var_file}.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_text(text)

    def remove(self, tree):
        for ending in (".tf", ".auto.tfvars"):
            (self._path / f"{tree.name}{ending}").unlink()

    def plan(self):
        """The diagnostics by tree, and whether Terraform failed."""
        run = None if self._installed else self._run("init", "-json", "-input=false")
        if run is None or run.returncode == 0:
            self._installed = True
            run = self._run("plan", "-json", "-input=false", "-lock=false", "-out=plan")
        found = {}
        for line in run.stdout.splitlines():
            if diagnostic := json.loads(line).get("diagnostic") if line.startswith(b"{") else None:
                place = diagnostic.get("range", {}).get("filename") or line.decode()
                if owner := _OWNER.search(place):
                    found.setdefault(owner[0], []).append(note(diagnostic) | {"detail": diagnostic["detail"]})
        return found, run.returncode != 0

    def outputs(self):
        planned = read_exactly(self._run("show", "-json", "plan").stdout)["planned_values"].get("outputs", {})
        return {
            name: (each["value"], each["type"]) if "type" in each else None for name, each in planned.items()
        }

    def _run(self, *arguments):
        environment = {"CHECKPOINT_DISABLE": "1", "HOME": str(self._path), "GOGC": "400"}
        command = [self._terraform, *arguments]
        return subprocess.run(command, cwd=self._path, env=environment, capture_output=True, timeout=300)
