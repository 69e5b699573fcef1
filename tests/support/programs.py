"""Finding the real programs that some tests start."""

import functools
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TERRAFORM_VERSION = "1.15.5"


def missing(reason):
    """Skip the test for want of something, except in CI, where that is a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"{reason}, and in CI no test may skip")
    pytest.skip(reason)


def find(name):
    """The program's path, or None. `.ci/run` installs under `.tools`, and Debian hides PostgreSQL."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [ROOT / ".tools/bin", os.environ["PATH"], "/usr/sbin", *debian]
    return shutil.which(name, path=os.pathsep.join(map(str, folders)))


def require(name):
    return find(name) or missing(f"{name} is not installed")


@functools.cache
def _terraform_version(path):
    env = {"PATH": os.environ["PATH"], "CHECKPOINT_DISABLE": "1"}
    return subprocess.run([path, "version"], env=env, capture_output=True, text=True).stdout.split()[1]


def require_terraform():
    """The path of the Terraform whose answers varstack promises. Another version is as good as none."""
    path = os.environ.get("TERRAFORM") or require("terraform")
    if (version := _terraform_version(path)) != f"v{TERRAFORM_VERSION}":
        missing(f"Terraform {TERRAFORM_VERSION} is needed, and {path} is {version}")
    return path


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
