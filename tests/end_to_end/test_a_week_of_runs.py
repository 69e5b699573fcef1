"""A week of plans and applies with real Terraform, after each of which the record must match its state."""

import json
import subprocess

import pytest

from tests.support.command_line import CommandLine, clean_environment, served
from tests.support.programs import require_terraform
from tests.support.running import QUIET_TERRAFORM, Job
from tests.support.runs import applied_values

# Everything waits for `gate`, so an apply that fails there changes no value in the state.
MODULE = """
variable "replicas" { type = number }
variable "region" { type = string }
variable "session" {
  ephemeral = true
}
resource "terraform_data" "gate" {
  triggers_replace = [var.replicas, var.region]
  provisioner "local-exec" { command = "test -z \\"$OUTAGE\\"" }
}
resource "terraform_data" "values" {
  input      = { replicas = var.replicas, region = var.region }
  depends_on = [terraform_data.gate]
}
"""
ENVIRONMENTS = ("staging", "prod")
APPLY = ("apply", "-auto-approve")


class Week:
    """Each environment has a working folder of its own, with a local state."""

    def __init__(self, api, url, folder):
        self.api, self.cli = api, CommandLine(url)
        settings = CommandLine(url, api.as_role("resolver").token).settings | {"TF_VAR_session": "ephemeral"}
        self.jobs = {name: Job(folder / name, settings) for name in ENVIRONMENTS}
        self._plans = {}
        for job in self.jobs.values():
            job.write({"main.tf": MODULE})

    def run(self, environment, *words, **settings):
        options = ("-e", environment, "-m", "app")
        return self.jobs[environment](require_terraform(), *words, options=options, **settings)

    def set(self, environment, assignment):
        self.cli("set", "-e", environment, assignment).ok()

    def check(self, *expected):
        """The record equals the state, and just these environments are affected, all with a real change."""
        for environment in ENVIRONMENTS:
            assert applied_values(self.api, environment) == self._values_in_state(environment)
        affected = {item["environment"] for item in self.cli("affected", "--json").ok().json["items"]}
        assert affected == {name for name in ENVIRONMENTS if self._would_change(name)} == set(expected)

    def _state(self, environment):
        path = self.jobs[environment].folder / "terraform.tfstate"
        return path.read_text() if path.exists() else '{"resources": []}'

    def _values_in_state(self, environment):
        for resource in json.loads(self._state(environment))["resources"]:
            if resource["name"] == "values":
                return resource["instances"][0]["attributes"]["input"]["value"]
        return None

    def _would_change(self, environment):
        """Terraform's own answer, from a plan that varstack knows nothing of."""
        folder, tfvars = self.jobs[environment].folder, self.api.tfvars(environment, "app").ok().text
        if (key := (tfvars, self._state(environment))) not in self._plans:
            (folder / "oracle.json").write_text(tfvars)
            words = ("plan", "-detailed-exitcode", "-var-file=oracle.json", "-var=session=oracle")
            environ = clean_environment(QUIET_TERRAFORM)
            done = subprocess.run([require_terraform(), *words], cwd=folder, env=environ, capture_output=True)
            self._plans[key] = {0: False, 2: True}[done.returncode]
        return self._plans[key]


@pytest.fixture
def week(api, app, tmp_path):
    api.upload("app", MODULE).ok()
    api.environment("global").ok()
    api.put_set("global/main", {"region": "eu", "replicas": 1}).ok()
    for name in ENVIRONMENTS:
        api.environment(name, inherits=["global"], uses={"app": "latest"}).ok()
    with served(app) as url:
        yield Week(api, url, tmp_path)


def test_the_record_matches_terraforms_state_after_each_step_of_a_week(week):
    # Monday: the first applies.
    week.check("staging", "prod")
    week.run("staging", *APPLY).ok()
    week.check("prod")
    week.run("prod", *APPLY).ok()
    week.check()
    monday = week.api.items("/applied", environment="prod")[0]["ended_at"]

    # Tuesday: a plan is saved, someone looks at a newer value, and then the old plan is applied.
    week.set("prod", "replicas=2")
    week.run("prod", "plan", "-out=saved").ok()
    week.check("prod")
    week.set("prod", "replicas=9")
    week.cli("tfvars", "-e", "prod", "-m", "app").ok()
    assert "(plan_outdated)" in week.run("prod", "apply", "saved").ok().err
    week.check("prod")
    assert applied_values(week.api)["replicas"] == 2

    # Wednesday: a shared value changes, and prod's apply fails. Going back doesn't undo the failure.
    week.set("global", "region=us")
    week.check("staging", "prod")
    week.run("staging", *APPLY).ok()
    assert week.run("prod", *APPLY, OUTAGE="yes").status == 1
    week.check("prod")
    week.set("prod", "replicas=2")
    week.set("global", "region=eu")
    week.check("staging", "prod")
    week.run("prod", *APPLY).ok()
    week.check("staging")

    # Thursday: an override in an emergency, which is then stored.
    week.cli("env", "update", "prod", "--record-inputs", "replicas").ok()
    week.run("prod", *APPLY, "-var=replicas=20").ok()
    week.check("staging", "prod")
    week.set("prod", "replicas=20")
    week.run("prod", "plan").ok()
    week.check("staging")

    # Friday: staging is destroyed, and an auditor asks about Monday.
    week.run("staging", "destroy", "-auto-approve").ok()
    week.check("staging")
    (then,) = week.cli("runs", "applied", "-e", "prod", "--at", monday, "--json").ok().json["items"]
    assert then["variables"]["replicas"]["value"] == 1
