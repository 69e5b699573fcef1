"""Finding the real programs that some tests start."""

import functools
import os
import re
import shutil
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROBE_SECONDS = 60


@dataclass(frozen=True)
class Probe:
    """A way to ask a program for its version. `pattern` matches the output of the versions in `wanted`."""

    argument: str = "--version"
    pattern: str = ""
    wanted: str = ""
    status: int = 0


_POSTGRESQL = Probe("--version", r"\(PostgreSQL\) (1[3-9]|[2-9]\d)", "13 or later")
_PROBES = {
    "terraform": Probe("version", r"Terraform v1\.15\.5\s", "1.15.5"),
    "tofu": Probe("version", r"OpenTofu v1\.11\.5\s", "1.11.5"),
    # conda-forge's build calls itself "latest".
    "terragrunt": Probe("--version", r"version (latest|v?[1-9])", "1.0 or later"),
    "python3.10": Probe("--version", r"Python 3\.10\.", "3.10"),
    "initdb": _POSTGRESQL,
    "pg_ctl": _POSTGRESQL,
    "vault": Probe("version", r"Vault v[1-9]", "1.0 or later"),
    "docker-compose": Probe("version", r"Docker Compose version", "2 or later"),
    "git": Probe("--version", r"version (2\.(3[2-9]|[4-9]\d)|[3-9])", "2.32 or later"),
    "openssl": Probe("version", r"^OpenSSL (1\.1\.1|[3-9])", "OpenSSL 1.1.1 or later"),
    "prometheus": Probe("--version", r"version [2-9]", "2 or later"),
    "nginx": Probe("-v"),
    "wrk": Probe("--version", r"^wrk ", "wrk", status=1),
}


def missing(reason):
    """Skip the test for want of something, except in CI, where that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and in CI no test may skip")
    pytest.skip(reason)


def require(name, path=None):
    """Gives the program's path. One that doesn't run, or is the wrong version, is missing too."""
    path = path or _find(name) or missing(f"{name} is not installed")
    if problem := _problem_with(name, path):
        missing(problem)
    return path


def require_oldest(name):
    """Gives the path of the oldest version that `varstack run` supports, which only `.ci/run` installs."""
    path = ROOT / ".tools/oldest/bin" / name
    return str(path) if path.exists() else missing(f"the oldest {name} is not installed")


def require_terraform():
    """Gives the path of the Terraform whose answers varstack promises."""
    return require("terraform", os.environ.get("TERRAFORM"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _find(name):
    """`.ci/run` installs under `.tools`, and Debian keeps PostgreSQL off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [ROOT / ".tools/bin", ROOT / ".tools" / name / "bin", os.environ["PATH"], "/usr/sbin", *debian]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


@functools.cache
def _problem_with(name, path):
    probe = _PROBES.get(name, Probe())
    try:
        result = subprocess.run(
            [path, probe.argument],
            env=os.environ | {"CHECKPOINT_DISABLE": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as failure:
        return f"{path} does not run: {failure}"
    output = result.stdout + result.stderr
    first_line = output.partition("\n")[0]
    if result.returncode != probe.status:
        return f"{path} does not run: it exits with {result.returncode} and says {first_line!r}"
    if not re.search(probe.pattern, output):
        return f"{name} must be {probe.wanted}, but {path} says {first_line!r}"
    return None
