"""A real Vault on loopback, in its dev mode."""

import os
import subprocess
import time
from contextlib import suppress

import urllib3

from tests.support.programs import free_port, require

ROOT_TOKEN = "root-token-of-the-tests"
START_SECONDS = 60


class Vault:
    """It keeps everything in memory. KV version 2 is mounted at `secret`."""

    def __init__(self):
        self._program = require("vault")
        self.url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self):
        address = self.url.removeprefix("http://")
        flags = [
            "-dev",
            "-dev-no-store-token",
            f"-dev-root-token-id={ROOT_TOKEN}",
            f"-dev-listen-address={address}",
        ]
        environment = {"PATH": os.environ["PATH"], "HOME": os.devnull}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([self._program, "server", *flags], env=environment, **quiet)
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(urllib3.exceptions.HTTPError, AssertionError):
                self.put("ready", ready="yes")
                return self
            time.sleep(0.1)
        self.__exit__()
        raise AssertionError("Vault did not start")

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def ask(self, method, route, body=None):
        with urllib3.PoolManager(retries=False, timeout=30) as pool:
            reply = pool.request(
                method, f"{self.url}/v1/{route}", json=body, headers={"X-Vault-Token": ROOT_TOKEN}
            )
        assert reply.status < 300, reply.data
        return reply.json() if reply.data else None

    def put(self, path, **data):
        self.ask("POST", f"secret/data/{path}", {"data": data})

    def store(self, **settings):
        """The body of a secret store that lets `prod` refer to `prod/`."""
        allow = [{"environments": ["prod"], "paths": ["prod/"]}]
        return {
            "kind": "vault-kv2",
            "url": self.url,
            "auth": {"token": ROOT_TOKEN},
            "allow": allow,
            **settings,
        }
