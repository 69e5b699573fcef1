"""Running `varstack` as a user does: in process, or on a terminal of its own."""

import os
import pty
import select
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from json import loads

from click.testing import CliRunner
from werkzeug.serving import WSGIRequestHandler, make_server

from tests.support.api import ADMIN_TOKEN
from tests.support.server import VARSTACK
from varstack.cli.main import main

# What would change a command's behaviour if the tests' own environment had it.
_AMBIENT = ("VARSTACK_", "TF_VAR_", "TG_", "GITHUB_", "GITLAB_", "ACTIONS_", "NO_COLOR", "SSL_CERT_")
_TERMINAL_SECONDS = 60


def is_ambient(name):
    return name.startswith(_AMBIENT) or name.lower().endswith("_proxy")


def clean_environment(settings):
    return {name: value for name, value in os.environ.items() if not is_ambient(name)} | settings


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return loads(self.out, parse_float=Decimal)

    @property
    def words(self):
        """The lines of stdout, whatever their alignment."""
        return [" ".join(line.split()) for line in self.out.splitlines()]

    def ok(self):
        assert self.status == 0, self.err
        return self

    def failed(self, code):
        assert (self.status, f"({code})" in self.err) == (1, True), self.out + self.err
        return self

    def misused(self):
        assert (self.status, "Usage:" in self.err) == (1, True), self.out + self.err
        return self


class CommandLine:
    """Call it with a command's words. Keywords are environment variables, and None unsets one."""

    def __init__(self, url=None, token=ADMIN_TOKEN):
        self.settings = {"VARSTACK_URL": url, "VARSTACK_TOKEN": token} if url else {}

    def __call__(self, *words, stdin=None, **settings):
        environ = {name: None for name in os.environ if is_ambient(name)} | self.settings | settings
        result = CliRunner().invoke(
            main, list(map(str, words)), stdin, environ, catch_exceptions=False, prog_name="varstack"
        )
        return Ran(result.exit_code, result.stdout, result.stderr)

    def on_terminal(self, *words, replies=(), **settings):
        """Gives the exit status and the screen. `replies` are pairs of a prompt and what to type at it."""
        ours, theirs = pty.openpty()
        environ = clean_environment({"TERM": "xterm", **self.settings, **settings})
        command = [*VARSTACK, *map(str, words)]
        with subprocess.Popen(
            command, stdin=theirs, stdout=theirs, stderr=theirs, env=environ, start_new_session=True
        ) as process:
            os.close(theirs)
            try:
                screen = _converse(ours, list(replies))
            finally:
                os.close(ours)
        return process.returncode, screen


def _converse(terminal, replies):
    screen, answered = b"", 0
    while select.select([terminal], [], [], _TERMINAL_SECONDS)[0]:
        try:
            chunk = os.read(terminal, 4096)
        except OSError:
            chunk = b""
        if not chunk:
            break
        screen += chunk
        if replies and replies[0][0].encode() in screen[answered:]:
            os.write(terminal, f"{replies.pop(0)[1]}\n".encode())
            answered = len(screen)
    return screen.decode()


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def served(app):
    """The app's URL on loopback. It starts at once, where gunicorn takes seconds."""
    server = make_server("127.0.0.1", 0, app, threaded=True, request_handler=_Quiet)
    thread = threading.Thread(target=server.serve_forever, args=(0.01,))
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


def write_files(folder, files):
    """`files` has text or bytes by path. Gives the folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
