"""Terraform can't tell that varstack stays beside it: real applies that are interrupted or left alone."""

import fcntl
import json
import os
import pty
import signal
import subprocess
import termios

import pytest

from tests.support.command_line import clean_environment, served
from tests.support.modules import variable
from tests.support.programs import require_terraform
from tests.support.running import soon

# The apply waits in its provisioner until the file `go` is there.
SLOW = (
    variable("size")
    + """
resource "terraform_data" "slow" {
  input = var.size
  provisioner "local-exec" {
    command = "touch begun; until test -e go; do sleep 0.02; done"
  }
}
"""
)
APPLY = ("apply", "-auto-approve", "-no-color")
ONCE, TWICE = "Interrupt received", "Two interrupts received"


@pytest.fixture(autouse=True)
def _slow_module(adopt, job):
    adopt(SLOW, {"size": 3})
    yield
    (job.folder / "go").touch()


def wait_until_begun(job):
    assert soon((job.folder / "begun").exists)


def applied_size(job):
    (resource,) = json.loads((job.folder / "terraform.tfstate").read_text())["resources"]
    return resource["instances"][0]["attributes"]["output"]["value"]


def statuses(api):
    return [run["status"] for run in api.items("/runs")]


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.kill, signal.SIGINT), (os.killpg, signal.SIGTERM)]
)
def test_a_signal_reaches_terraform_once_and_the_failure_is_recorded(api, job, send, number):
    with job.start(require_terraform(), *APPLY) as process:
        wait_until_begun(job)
        send(process.pid, number)
        output = "".join(process.communicate(timeout=60))

    assert (process.returncode, ONCE in output, TWICE in output) == (1, True, False)
    assert statuses(api) == ["failed"]


def test_ctrl_c_on_a_terminal_reaches_terraform_once(api, job):
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*job.varstack, "run", "-e", "prod", "-m", "app", "--", require_terraform(), *APPLY],
        cwd=job.folder,
        env=clean_environment(job.settings),
        stdin=theirs,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    ) as process:
        wait_until_begun(job)
        os.write(ours, b"\x03")
        output, _ = process.communicate(timeout=60)
    os.close(ours)
    os.close(theirs)

    assert (process.returncode, ONCE in output, TWICE in output) == (1, True, False)
    assert statuses(api) == ["failed"]


def test_an_apply_goes_on_when_varstack_is_killed(api, job):
    with job.start(require_terraform(), *APPLY) as process:
        wait_until_begun(job)
        process.kill()
        process.wait()
        (job.folder / "go").touch()
        output = process.stdout.read()

    assert ("Apply complete" in output, applied_size(job)) == (True, 3)
    assert (statuses(api), api.items("/affected", since="apply")[0]["reason"]) == (["running"], "unfinished")


def test_an_apply_goes_on_when_the_service_goes_down_and_can_be_recorded_later(api, app, cli, job):
    with served(app) as url:
        process = job.start(require_terraform(), *APPLY, VARSTACK_URL=url, VARSTACK_RETRIES="0")
        wait_until_begun(job)
    (job.folder / "go").touch()
    with process:
        _, errors = process.communicate(timeout=60)

    assert (process.returncode, applied_size(job), "(run_not_recorded)" in errors) == (0, 3, True)
    cli(*errors.split("`")[-2].split()[1:]).ok()
    assert (statuses(api), api.items("/affected", since="apply")) == (["succeeded"], [])


def test_varstack_ends_by_the_signal_that_ended_terraform(api, job):
    program = job.script("terraform", "kill -KILL $$")
    assert job(program, "apply").status == -signal.SIGKILL
    assert api.items("/runs")[0]["exit_status"] == 128 + signal.SIGKILL
