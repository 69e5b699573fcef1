import os
import signal
import sys

import pytest

from tests.support.modules import variable
from tests.support.running import QUIET_TERRAFORM, WITHOUT_MEMFD, WITHOUT_OS_MEMFD, soon

# It never reads its values. It prints each signal that it gets, until SIGTERM.
LISTENER = """\
import signal, sys
wanted = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while (number := signal.sigwait(wanted)) != signal.SIGTERM:
    print(number.name, flush=True)
sys.exit(7)
"""
OUTPUT = 'output "size" { value = var.size }\n'


@pytest.mark.parametrize("piped", [False, True], ids=["memfd", "pipe"])
def test_each_signal_arrives_once_and_nothing_is_left_behind(adopt, job, tmp_path, piped):
    adopt(variable("large"), {"large": "x" * 300_000})
    job.varstack = WITHOUT_MEMFD if piped else job.varstack

    with job.start(job.program("terraform", LISTENER), "apply") as process:
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.readline() == "SIGINT\n"
        process.terminate()
        rest, _ = process.communicate(timeout=60)

    assert (process.returncode, rest) == (7, "")
    assert [*job.folder.iterdir()] == [job.folder / "main.tf"]
    assert soon(lambda: not any((tmp_path / "tmp").iterdir()))


def test_a_broken_pipe_is_not_ignored_as_it_is_in_python(job):
    program = job.program("terraform")
    program.write_text("#!/bin/sh\nkill -PIPE $$\n")

    assert job(program, "output").status == -signal.SIGPIPE


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
@pytest.mark.parametrize("lacking", [False, True], ids=["os", "libc"])
def test_the_values_get_through_a_wrapper_that_passes_no_descriptor_on(adopt, job, stand_in, lacking):
    job.varstack = WITHOUT_OS_MEMFD if lacking else job.varstack
    adopt(variable("size"), {"size": 3})
    wrapper = job.program("wrapper", "import subprocess, sys\nsys.exit(subprocess.call(sys.argv[1:]))")

    assert job(wrapper, stand_in, "plan").ok().json["tfvars"] == "size = 3\n"


def test_the_exit_status_and_stdout_are_terraforms(adopt, job, engine):
    adopt(variable("size") + OUTPUT, {"size": "3"})

    ran = job(engine, "plan", "-json", "-detailed-exitcode", "-var", "size=4", GITHUB_ACTIONS="true")

    assert ran.status == 2
    assert {line[0] for line in ran.out.splitlines()} == {"{"}
    assert "::warning " in ran.err


def test_an_apply_asks_for_approval_but_never_for_a_variable(adopt, cli, job, engine):
    adopt(variable("size") + OUTPUT, {"size": 3})
    words = ("run", "-e", "prod", "-m", "app", engine, f"-chdir={job.folder}", "apply", "-no-color")
    settings = {"replies": [("Enter a value", "yes")], **QUIET_TERRAFORM}

    status, screen = cli.on_terminal(*words, **settings)
    assert (status, "Apply complete" in screen) == (0, True), screen

    job.write({"unpublished.tf": variable("more")})
    status, screen = cli.on_terminal(*words, "-input=true", **settings)
    assert (status, "Enter a value" in screen) == (1, False), screen
