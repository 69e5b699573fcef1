"""What varstack is measured beside: Vault, bare Flask, and Terraform."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import urllib3
from flask import Flask, Response

from benchmarks.bench import WORKERS
from tests.support.programs import ROOT, free_port, require_terraform
from tests.support.vault import Vault
from varstack.server.metrics import Tally
from varstack.server.serving import THREADS, run_workers


@contextmanager
def vault_reading(values, folder):
    """Vault's dev server with a file audit device. Gives the values' URL and a token's header."""
    with Vault() as vault:
        vault.ask(
            "PUT", "sys/audit/file", {"type": "file", "options": {"file_path": str(folder / "audit.log")}}
        )
        vault.ask(
            "PUT", "sys/policies/acl/read", {"policy": 'path "secret/data/prod" { capabilities = ["read"] }'}
        )
        token = vault.ask("POST", "auth/token/create", {"policies": ["read"]})["auth"]["client_token"]
        vault.ask("POST", "secret/data/prod", {"data": values})
        yield f"{vault.url}/v1/secret/data/prod", f"X-Vault-Token: {token}"


def bare_app(answer_file):
    app = Flask(__name__)
    answer = Path(answer_file).read_bytes()
    app.get("/")(lambda: Response(answer, mimetype="application/json"))
    return app


def serve_bare(answer_file, address):
    run_workers(bare_app(answer_file), Tally(), bind=address, workers=WORKERS)


@contextmanager
def bare_flask(answer, folder, own_worker=False):
    """The same gunicorn, workers and threads, returning the same bytes. Gives its URL.

    The worker's class is gunicorn's threaded one, or with `own_worker` varstack's.
    """
    file, address = str(folder / "answer"), f"127.0.0.1:{free_port()}"
    Path(file).write_text(answer)
    options = f"--bind {address} --workers {WORKERS} --threads {THREADS} --preload --no-control-socket"
    stock = ["-m", "gunicorn", *options.split(), f"benchmarks.peers:bare_app({file!r})"]
    own = ["-c", "import sys, benchmarks.peers as peers; peers.serve_bare(*sys.argv[1:])", file, address]
    command = [sys.executable, *(own if own_worker else stock)]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.DEVNULL) as process:
        try:
            _wait_for(f"http://{address}/")
            yield f"http://{address}/"
        finally:
            process.terminate()


class Terraform:
    """A working folder with the workload's module, and `tfvars` in a file that isn't loaded unless named."""

    def __init__(self, workload, tfvars, folder):
        self.program = require_terraform()
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "CHECKPOINT_DISABLE": "1"}
        for name, text in {**workload.files, "values.tfvars.json": tfvars}.items():
            (folder / name).write_text(text, encoding="utf-8")
        self._argument = f"-var={workload.varied}=value"

    def plan(self):
        self.run([self.program, "plan", "-input=false", "-var-file=values.tfvars.json", self._argument])

    def run(self, command, **settings):
        subprocess.run(
            command, cwd=self.folder, env=self.environment | settings, capture_output=True, check=True
        )


def _wait_for(url):
    for _ in range(300):
        with suppress(urllib3.exceptions.HTTPError):
            urllib3.request("GET", url, retries=False)
            return
        time.sleep(0.1)
    raise SystemExit(f"Nothing answers at {url}.")
