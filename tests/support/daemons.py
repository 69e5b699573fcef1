"""Starting a server program of Debian's on loopback, in a folder of its own."""

import os
import pwd
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.programs import free_port, require

START_SECONDS = 60


@contextmanager
def daemon(command, port, files):
    """`{folder}` is filled in, in `command` and in the texts of `files`. Gives the folder."""
    # Some refuse to run as root.
    user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    who = {"user": user.pw_uid, "group": user.pw_gid} if user else {}
    with tempfile.TemporaryDirectory(prefix="varstack-daemon-") as name:
        folder = Path(name)
        if user:
            os.chown(folder, user.pw_uid, user.pw_gid)
        for file, text in files.items():
            (folder / file).write_text(text.replace("{folder}", name))
        words = [word.replace("{folder}", name) for word in command]
        with (
            (folder / "log").open("wb") as log,
            subprocess.Popen(words, cwd=folder, env={}, stdout=log, stderr=log, **who) as process,
        ):
            try:
                _wait_for(port, process, folder / "log")
                yield folder
            finally:
                process.terminate()


@contextmanager
def nginx(location, upstream=""):
    """Runs nginx with these blocks in its configuration. Gives its URL and its folder."""
    port = free_port()
    kinds = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in kinds)
    settings = f"""
        daemon off; pid pid; error_log stderr warn; events {{}}
        http {{ access_log off; {folders} {upstream} server {{ listen 127.0.0.1:{port}; {location} }} }}
    """
    command = [require("nginx"), "-p", "{folder}", "-c", "conf", "-e", "stderr"]
    with daemon(command, port, {"conf": settings}) as folder:
        yield f"http://127.0.0.1:{port}", folder


def _wait_for(port, process, log):
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.05)
    raise AssertionError(f"it did not start:\n{log.read_text()}")
