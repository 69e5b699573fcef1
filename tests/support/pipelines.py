"""Playing the jobs of the example pipelines, each in a fresh clone as its platform would."""

import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.command_line import Ran, clean_environment
from tests.support.programs import ROOT, require_terraform
from tests.support.repositories import git
from tests.support.running import QUIET_TERRAFORM

EXAMPLES = ROOT / "examples/ci"


def load_example(name):
    """Every scalar is a string, and GitLab's tags are ignored."""
    return yaml.load((EXAMPLES / name).read_text(), yaml.BaseLoader)


def gitlab_job(pipeline, name):
    """The job with all that it extends in this file."""
    job = pipeline.get(name, {})
    base = gitlab_job(pipeline, job["extends"]) if "extends" in job else {}
    return base | job | {"variables": base.get("variables", {}) | job.get("variables", {})}


class Runner:
    """Runs scripts in clones of a repository. `outputs` has what steps wrote to GITHUB_OUTPUT."""

    def __init__(self, repository, scratch, settings):
        folders = [scratch / "bin", Path(require_terraform()).parent, Path(sys.executable).parent]
        path = os.pathsep.join([*map(str, folders), os.environ["PATH"]])
        self.repository, self.scratch, self.outputs, self.folder = repository, scratch, {}, None
        self.settings = QUIET_TERRAFORM | settings | {"PATH": path, "RUNNER_TEMP": str(scratch)}
        self._numbers = itertools.count()

    def check_out(self, ref="main", artifacts=()):
        """Begins a job. `artifacts` are paths from the last job's folder."""
        last, self.folder = self.folder, self.scratch / f"job-{next(self._numbers)}"
        git(self.scratch, "clone", "--quiet", "--branch", ref, self.repository, self.folder)
        for path in artifacts:
            (shutil.copytree if (last / path).is_dir() else shutil.copy)(last / path, self.folder / path)
        return self

    def run(self, lines, folder=".", **variables):
        output = self.scratch / "github-output"
        output.write_text("")
        environ = clean_environment(self.settings | variables | {"GITHUB_OUTPUT": str(output)})
        command = ["bash", "-eo", "pipefail", "-c", "\n".join(lines)]
        done = subprocess.run(command, cwd=self.folder / folder, env=environ, capture_output=True, text=True)
        self.outputs |= dict(line.split("=", 1) for line in output.read_text().splitlines())
        return Ran(done.returncode, done.stdout, done.stdout + done.stderr)


def github_script(workflow, job):
    return [step["run"] for step in workflow["jobs"][job]["steps"] if "run" in step]
