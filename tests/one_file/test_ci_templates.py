"""The GitHub action and the GitLab template, with their scripts run as their platforms would run them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.command_line import clean_environment, write_files
from tests.support.programs import ROOT, require
from tests.support.stub_server import Reply, StubServer, self_signed
from varstack.one_file.building import build, checksum_line

[STEP] = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
[TEMPLATE] = yaml.safe_load((ROOT / "templates/varstack.yml").read_text())[".varstack"]["before_script"]
# In pip's place, so that nothing is downloaded: it notes its arguments, and leaves a `varstack`.
PYTHON_WITH_PIP = """#!/bin/sh
mkdir -p "$3/bin"
cat >"$3/bin/pip" <<'END'
#!/bin/sh
printf '#!/bin/sh\\necho whole %s\\n' "$*" >"${0%pip}varstack"
chmod +x "${0%pip}varstack"
END
chmod +x "$3/bin/pip"
"""


@pytest.fixture(params=["github", "gitlab"])
def install_and(request, python, tmp_path):
    """Runs the set-up, and then a line as a later step."""
    require("curl")
    usual = {
        "PATH": os.pathsep.join([str(tmp_path / "bin"), str(python.parent), os.environ["PATH"]]),
        **dict.fromkeys(("RUNNER_TEMP", "TMPDIR", "XDG_CACHE_HOME"), str(tmp_path)),
        **{name: str(tmp_path / name) for name in ("GITHUB_PATH", "GITHUB_ENV")},
    }

    def run(line, url, whole=False, **settings):
        if request.param == "gitlab":
            command = ["sh", "-ec", f"{TEMPLATE}\n{line}"]
            given = {"VARSTACK_URL": url, "VARSTACK_SOURCE": str(ROOT) * whole}
        else:
            later = f'PATH=$(<"$GITHUB_PATH"):$PATH; export "$(<"$GITHUB_ENV")"; {line}'
            command = ["bash", "-e", "-o", "pipefail", "-c", f"(\n{STEP['run']})\n{later}"]
            inputs = {"${{ inputs.url }}": url, "${{ inputs.whole }}": str(whole).lower()}
            given = {name: inputs[text] for name, text in STEP["env"].items()} | {
                "GITHUB_ACTION_PATH": str(ROOT)
            }
        environ = clean_environment(usual | given | settings)
        return subprocess.run(command, env=environ, cwd=tmp_path, capture_output=True, text=True)

    return run


def test_a_later_step_has_the_services_own_client(api, cli, install_and):
    api.environment("prod").ok()

    done = install_and("varstack env list", cli.settings["VARSTACK_URL"] + "/", VARSTACK_TOKEN=api.token)

    assert (done.returncode, "prod" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize("damaged", [False, True])
def test_the_download_is_checked_by_the_ca_and_the_checksum(install_and, tmp_path, damaged):
    context, ca = self_signed(tmp_path)
    replies = (Reply(200, build() + b" " * damaged, {}), Reply(200, checksum_line().encode(), {}))

    with StubServer(*replies, tls=context) as server:
        done = install_and("echo went on", server.url, VARSTACK_CA_CERT=ca)

    assert (done.returncode, "went on" in done.stdout) == (int(damaged), not damaged), done.stderr


def test_a_missing_address_is_named(install_and):
    done = install_and("true", "")

    assert done.returncode
    assert "VARSTACK_URL" in done.stdout + done.stderr


def test_the_whole_is_installed_by_pip_if_asked_for(cli, install_and, tmp_path):
    (write_files(tmp_path, {"bin/python3": PYTHON_WITH_PIP}) / "bin/python3").chmod(0o755)

    done = install_and("varstack", cli.settings["VARSTACK_URL"], whole=True)

    assert done.stdout.splitlines()[-1].startswith("whole install"), done.stderr
    assert Path(done.stdout.split()[-1]) == ROOT


@pytest.mark.parametrize(("given", "accepted"), [("whole", True), ("hole", False)])
def test_actionlint_accepts_the_action_and_knows_its_inputs(tmp_path, given, accepted):
    inputs = {"url": {"type": "string"}, "whole": {"type": "string"}}
    steps = [{"uses": "./", "with": {"url": "https://varstack.example.com", given: "true"}}, STEP]
    workflow = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"a": {"runs-on": "ubuntu-latest", "steps": steps}},
    }
    write_files(tmp_path, {".git/HEAD": "", ".github/workflows/a.yml": yaml.safe_dump(workflow)})
    shutil.copy(ROOT / "action.yml", tmp_path)

    done = subprocess.run([require("actionlint")], cwd=tmp_path, capture_output=True, text=True)

    assert (done.returncode == 0) == accepted, done.stdout
