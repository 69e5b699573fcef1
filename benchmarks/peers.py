"""What varstack is measured beside: Vault and Terraform."""

import os
import subprocess
from contextlib import contextmanager
from functools import partial

from benchmarks.bench import milliseconds
from tests.support.programs import require_terraform
from tests.support.vault import Vault
from varstack.model import exact_json

PLANS = 5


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


def plan_timer(bench):
    """Gives a function for the time of "a plan": of the workload's variables and values, with no provider."""
    terraform = Terraform(bench.workload, exact_json.dumps(bench.workload.values), bench.folder())
    return partial(milliseconds, terraform.plan, PLANS)
