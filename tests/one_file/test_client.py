import hashlib
import subprocess
import sys
import zipfile

import pytest

from tests.support.command_line import Ran, clean_environment
from tests.support.modules import APP
from tests.support.programs import ROOT
from varstack.cli.main import COMMANDS

NEEDING_WHOLE = (
    "check",
    "init",
    "sync",
    "serve",
    "edit -e prod",
    "module push app 2",
    "import prod.tfvars -e prod",
    "export out --format tfvars",
    "backup out.gz",
    "keys rotate",
)


@pytest.fixture
def client(job):
    def run(line, **settings):
        environ = clean_environment(job.settings | settings)
        command = [*job.varstack, *line.split()]
        done = subprocess.run(command, cwd=job.folder, env=environ, capture_output=True, text=True, input="")
        return Ran(done.returncode, done.stdout, done.stderr)

    return run


def test_make_client_and_the_service_give_the_same_small_file_of_pure_python(api, tmp_path):
    subprocess.run([sys.executable, "-m", "varstack.one_file", tmp_path], cwd=ROOT, check=True)
    data = (tmp_path / "varstack.pyz").read_bytes()
    line = f"{hashlib.sha256(data).hexdigest()}  varstack.pyz\n"

    assert api.send("GET", "/client/varstack.pyz.sha256", {}, None).ok().text == line
    assert (tmp_path / "varstack.pyz.sha256").read_text() == line
    assert len(data) < 2_000_000
    with zipfile.ZipFile(tmp_path / "varstack.pyz") as archive:
        assert all(name.endswith(".py") or name.startswith("licenses/") for name in archive.namelist())


def test_every_module_in_it_can_be_imported(python, client_file):
    script = (
        "import importlib, sys, zipfile; sys.path.insert(0, sys.argv[1])\n"
        "for name in zipfile.ZipFile(sys.argv[1]).namelist():\n"
        "    if name.startswith('varstack/'): importlib.import_module(name[:-3].replace('/', '.'))"
    )

    subprocess.run([python, "-I", "-c", script, client_file], check=True)


def test_the_everyday_commands_work(api, client):
    api.upload("app", APP).ok()
    lines = (
        "env create prod --use app=1.0.0 --force",
        "set -e prod region=eu size=2",
        "set -e prod size=3 --for 1h",
        "explain size -e prod",
        "history size -e prod",
        "audit writes --since 2020-01-01T00:00:00Z",
        "audit export",
        "export out",
        "import out --yes",
        "token create ci --role reader --expires 1d",
        *(
            "status",
            "module show app",
            "sets list -e prod",
            "diff prod prod",
            "proposal list",
            "webhook list",
        ),
        *("runs list", "runs applied", "issuer list", "secret-store list", "completion bash"),
    )

    for line in lines:
        client(line).ok()
    assert client("tfvars -e prod -m app").ok().json == {"region": "eu", "size": 3}
    assert COMMANDS.keys() <= set(client("--help").ok().out.split())


def test_any_other_command_says_how_to_install_the_whole(api, job, client):
    api.environment("prod").ok()
    job.write({"main.tf": "", "prod.tfvars": "a = 1"})

    for line in NEEDING_WHOLE:
        assert "pipx install" in client(line).failed("needs_whole").err


def test_it_runs_where_it_can_keep_no_cache(client):
    assert "version" in client("--version", XDG_CACHE_HOME="/dev/null").ok().out


def test_a_local_run_judges_the_root_and_says_that_it_leaves_the_children(api, job):
    api.environment("prod").ok()
    api.put_set("prod/main", {"region": "eu"}).ok()
    job.write({"main.tf": APP + 'module "db" { source = "./db" }', "db/main.tf": ""})
    job.write({"varstack.toml": '[modules.app]\npath = "."'})
    way = {"options": ("-e", "prod", "--local"), "TF_VAR_session": "s"}

    ran = job("env", job.program("terraform"), "plan", **way).ok()

    assert ('"eu"' in ran.json["tfvars"], "(child_not_read)" in ran.err) == (True, True)
    job(job.program("terraform"), "plan", "-var=size=11", **way).failed("validation_failed")
