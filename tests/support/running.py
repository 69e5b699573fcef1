"""`varstack run` in a process of its own, which it needs: it forks, or becomes Terraform."""

import subprocess
import sys
import time

from tests.support.command_line import Ran, clean_environment, write_files
from tests.support.server import VARSTACK

QUIET_TERRAFORM = {"CHECKPOINT_DISABLE": "1", "TF_CLI_CONFIG_FILE": "/dev/null"}
# As on macOS.
_LACKING = "import os, sys; vars(os).pop('memfd_create', None); {}from varstack.cli.main import main; main()"
# As in a Python that lacks the call, and as on a system that does.
WITHOUT_OS_MEMFD = (sys.executable, "-c", _LACKING.format(""))
WITHOUT_MEMFD = (sys.executable, "-c", _LACKING.format("sys.modules['ctypes'] = None; "))
# In Terraform's place, where a test is about what it is given.
_STAND_IN = """\
import json, os, sys
paths = [word.partition("=")[2] for word in sys.argv if word.startswith("-var-file=/")]
tfvars = "".join(open(path).read() for path in paths)
json.dump({"words": sys.argv[1:], "environ": dict(os.environ), "tfvars": tfvars}, sys.stdout)
"""


class Job:
    """Call it with the command after `--`. Keywords in capitals are environment variables."""

    def __init__(self, folder, settings):
        self.folder = folder
        self.settings = QUIET_TERRAFORM | settings
        self.varstack = VARSTACK

    def __call__(self, *words, stdin="", **more):
        with self.start(*words, **more) as process:
            out, err = process.communicate(stdin, timeout=120)
        return Ran(process.returncode, out, err)

    def start(self, *words, options=("-e", "prod", "-m", "app"), **settings):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*self.varstack, "run", *options, "--", *map(str, words)],
            cwd=self.folder,
            env=clean_environment(self.settings | settings),
            text=True,
            start_new_session=True,
            **pipes,
        )

    def write(self, files):
        write_files(self.folder, files)

    def script(self, name, text):
        path = write_files(self.folder.parent, {name: f"#!/usr/bin/env bash\nset -e\n{text}\n"}) / name
        path.chmod(0o755)
        return path

    def program(self, name, python=_STAND_IN):
        path = write_files(self.folder.parent, {name: f"#!{sys.executable} -S\n{python}"}) / name
        path.chmod(0o755)
        return path


def soon(condition):
    """Whether it comes to hold. What a run held is let go a moment after its end."""
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def assignments(tfvars):
    """A var file's lines, whatever their alignment."""
    return {" ".join(line.split()) for line in tfvars.splitlines()}
