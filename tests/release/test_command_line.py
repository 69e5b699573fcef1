"""The first release's command line keeps working against today's service."""

import json
import os
from pathlib import Path

import pytest

from tests.release.released import CURRENT
from tests.support.api import ADMIN_TOKEN
from tests.support.programs import require_terraform

MODULE = """
variable "size" {
  type = number
  validation {
    condition     = var.size < 10
    error_message = "Too large."
  }
}
variable "tags" {
  type    = map(string)
  default = {}
}
variable "password" {
  sensitive = true
  default   = "none"
}
output "size" { value = var.size }
"""


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def current(environ, tmp_path):
    with CURRENT.serve(environ, tmp_path / "log") as server:
        yield server


@pytest.fixture
def old(release, current, tmp_path):
    """Runs one command of the release in a folder that has the module `app`, and gives stdout."""
    (tmp_path / "app").mkdir()
    (tmp_path / "app/main.tf").write_text(MODULE)
    client = {"VARSTACK_URL": current.url, "VARSTACK_TOKEN": ADMIN_TOKEN, "CHECKPOINT_DISABLE": "1"}

    def run(line, settings=None, **options):
        return release.run(client | (settings or {}), *line.split(), cwd=tmp_path, **options)

    return run


def test_the_everyday_commands(old, current, tmp_path):
    api = current.api
    old("module push app 1 app")
    old("env create global")
    old("env create staging --inherits global --use app=1")
    old("env create prod --use app=1")
    old("env update prod --inherits global --description Live")
    assert api.get("/environments/prod")["uses"] == {"app": "1"}
    old("status", status=1)

    old('set -e global size=1 tags={"a"="b"}')
    grown = json.loads(old("set -e staging size=3 --message Grow --json"))["revision"]
    old("set -e staging size=30", status=1)
    old("set -e staging password --sensitive", stdin="hunter2\n")
    old("status")
    assert "size" in old("diff staging prod -m app --exit-code", status=2)
    old("promote staging prod size")
    assert json.loads(old("tfvars -e prod -m app")) == {"size": 3, "tags": {"a": "b"}}
    assert "set staging/main" in old("explain size -e staging")

    old("unset -e staging size")
    assert api.tfvars("staging", "app")["size"] == 1
    assert "Grow" in old("history size -e staging")
    assert "hunter2" in old("tfvars -e staging -m app --format hcl")
    old(f"rollback {grown} -e staging")
    assert api.tfvars("staging", "app").json == {"size": 3, "tags": {"a": "b"}}

    (tmp_path / "prod.tfvars").write_text("size = 4")
    old("import prod.tfvars -e prod --set extra --yes")
    old("sets update --set extra -e prod --rank 2")
    old("export exported")
    old("sets delete --set extra -e prod --yes")
    assert api.tfvars("prod", "app")["size"] == 3
    old("import exported --yes")
    assert api.tfvars("prod", "app")["size"] == 4

    for line, expected in (
        ("module list", "app"),
        ("module show app", "password"),
        ("env list", "staging"),
        ("env show prod", "Live"),
        ("sets list -e prod", "extra"),
        ("sets show -e prod", "size"),
        ("explain size", "prod/extra"),
        ("audit writes -e staging", "Grow"),
        ("audit reads", "admin"),
        ("audit export", "set.update"),
    ):
        assert expected in old(line), line

    token = old("token create deploy --role resolver -e prod").strip()
    assert "deploy" in old("token list")
    held = json.loads(old("token whoami --json", {"VARSTACK_TOKEN": token}))
    old(f"token revoke {held['id']}")
    old("tfvars -e prod -m app", {"VARSTACK_TOKEN": token}, status=1)
    old("env delete staging --yes")
    api.get("/environments/staging").refused(404, "environment_not_found")
    old("audit verify")


def test_run_plans_and_applies(old, current, tmp_path):
    path = {"PATH": f"{Path(require_terraform()).parent}{os.pathsep}{os.environ['PATH']}"}
    current.api.upload("app", MODULE).ok()
    current.api.environment("prod").ok()
    current.api.put_set("prod/main", {"size": 5}).ok()
    old("run -e prod -m app -- terraform -chdir=app plan -var size=50", path, status=1)
    old(
        "run -e prod -m app --local -- terraform -chdir=app plan -out=plan -detailed-exitcode", path, status=2
    )
    assert "size = 5" in old("run -e prod -m app -- terraform -chdir=app apply -no-color plan", path)


def test_env_update_neither_drops_a_review_nor_goes_round_it(old, current):
    admin = current.api
    admin.environment("guarded", review={"approvals": 2, "exempt": ["admin"]}).ok()
    old("env update guarded --description exempt")
    assert admin.get("/environments/guarded")["review"]["approvals"] == 2
    admin.patch("/environments/guarded", {"review": {"exempt": []}}).ok()
    assert "review_required" in old("env update guarded --description unreviewed --json", status=1)


def test_its_writes_keep_the_fields_that_it_does_not_know(old, current):
    api, end = current.api, "2999-01-01T00:00:00Z"
    settings = {"workspace": "live", "supplied": {"app": ["image"]}, "expires_at": end, "advisory": True}
    settings["review"] = {"approvals": 1, "exempt": ["admin"]}
    entry = {"expires_at": end, "promote": False}
    api.upload("app", MODULE).ok()
    api.environment("prod", uses={"app": "1.0.0"}, **settings).ok()
    api.put_set("prod/main", entries={"size": {"value": 2, **entry}}).ok()

    old("env update prod --description Live")
    old("sets update -e prod --rank 2")
    old("set -e prod size --keep --description Two")
    api.put_set("prod/main", {"size": 2}).ok()

    assert (settings | {"description": "Live"}).items() <= api.get("/environments/prod").json.items()
    assert entry.items() <= api.get("/environments/prod/sets/main")["variables"]["size"].items()
