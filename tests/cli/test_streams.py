import os
import subprocess
from pathlib import Path

import pytest

from tests.support.command_line import clean_environment
from tests.support.server import VARSTACK
from tests.support.stub_server import StubServer, document, problem

LIST, REFUSAL = document({"items": [], "next": None}), problem(403, "forbidden")


def run(reply, *words, redirect="", stdout=None):
    with StubServer(reply) as server:
        settings = {"VARSTACK_URL": server.url, "VARSTACK_TOKEN": "token", "PYTHONUNBUFFERED": ""}
        command = ["sh", "-c", f'exec "$@" {redirect}', "sh", *VARSTACK, *words]
        done = subprocess.run(
            command, env=clean_environment(settings), stdout=stdout, stderr=subprocess.PIPE, text=True
        )
    return done.returncode, done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="only Linux has /dev/full")
@pytest.mark.parametrize("words", [("env",), ("audit", "export"), ("--help",)])
def test_output_to_a_full_disk_fails_with_the_cause(words):
    said = "error: cannot write the output: no space left on device (file_error)\n"

    assert run(LIST, *words, redirect=">/dev/full") == (1, said)


@pytest.mark.parametrize("reply", [LIST, REFUSAL])
def test_a_reader_that_has_left_brings_no_traceback(reply):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        status, said = run(reply, "env", "--json", stdout=pipe)

    assert (status, "Error" in said) == (1, False), said


def test_closed_streams_are_taken_for_the_null_device():
    assert run(LIST, "env", redirect="<&- >&- 2>&-") == (0, "")
