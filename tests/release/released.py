"""Each release's own code, taken from the repository's history, and today's beside it."""

import io
import subprocess
import sys
import tarfile

import yaml

from tests.support.programs import ROOT, missing, require
from tests.support.server import VARSTACK, Server, environment_with

FIRST, SECOND = "a80419d", "8c56415"


class Program:
    """`python -m varstack`. `variables` are what its environment needs to find one version of the code."""

    def __init__(self, **variables):
        self._variables = variables

    def serve(self, settings, log):
        return Server(settings | self._variables, log, "--workers", "1")

    def run(self, settings, *arguments, status=0, stdin="", cwd=None):
        """Gives stdout."""
        done = subprocess.run(
            [*VARSTACK, *map(str, arguments)],
            env=environment_with(settings | self._variables),
            input=stdin,
            capture_output=True,
            text=True,
            cwd=cwd,
        )
        assert done.returncode == status, f"{arguments}\n{done.stdout}\n{done.stderr}"
        return done.stdout


class Release(Program):
    """A release whose files are unpacked in `folder`."""

    def __init__(self, folder):
        super().__init__(PYTHONPATH=str(folder / "service"))
        self.folder = folder

    @property
    def spec(self):
        return yaml.load((self.folder / "openapi.yaml").read_bytes(), yaml.CSafeLoader)


CURRENT = Program(PYTHONPATH=str(ROOT / "service"))


def unpack_release(commit, folder):
    archive = subprocess.run(
        [require("git"), "-C", ROOT, "archive", commit, "service", "migrations", "examples", "openapi.yaml"],
        capture_output=True,
    )
    if archive.returncode:
        missing(f"this checkout's history has no commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extraction_filter = getattr(tarfile, "data_filter", None)
        files.extractall(folder)
    _check_that_it_is_what_runs(folder)
    return Release(folder)


def _check_that_it_is_what_runs(folder):
    """An installed varstack that came first would make these tests compare today's code with itself."""
    script = "import varstack.resources as found; print(found.__file__); print(found.shipped('migrations'))"
    places = subprocess.check_output(
        [sys.executable, "-c", script],
        env=environment_with({"PYTHONPATH": str(folder / "service")}),
        text=True,
    )
    assert places.splitlines() == [str(folder / "service/varstack/resources.py"), str(folder / "migrations")]
