"""The manual, against the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.programs import ROOT, require
from tests.support.running import QUIET_TERRAFORM
from tests.support.server import Server
from varstack.api.problems import STATUS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
GIT_IDENTITY = {"GIT_CONFIG_GLOBAL": os.devnull} | {
    f"GIT_{role}_{part}": text
    for role in ("AUTHOR", "COMMITTER")
    for part, text in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))


def run_page(page, tmp_path, *serve_options, programs=("curl", "openssl")):
    """Runs the page's commands against a new service, and gives all that they print."""
    script = blocks(page, "sh")
    assert script
    folders = [Path(program).parent for program in (sys.executable, *map(require, programs))]
    settings = {"VARSTACK_DATA_DIR": str(tmp_path / "data"), "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}

    with Server(settings, tmp_path / "log", *serve_options) as server:
        environment = {
            "PATH": os.pathsep.join([*map(str, folders), os.environ["PATH"]]),
            "TMPDIR": str(tmp_path),
            "VARSTACK_URL": server.url,
            "VARSTACK_TOKEN": ADMIN_TOKEN,
            "TF_CLI_ARGS": "-no-color",
        }
        ran = subprocess.run(
            [require("bash"), "-euxo", "pipefail", "-c", script],
            cwd=ROOT,
            env=environment | QUIET_TERRAFORM | GIT_IDENTITY,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    assert ran.returncode == 0, ran.stdout
    return ran.stdout


@pytest.mark.parametrize("page", ["api.md", "platform.md", "auditing.md", "review.md", "expressions.md"])
def test_a_guides_commands_run_as_they_stand(page, tmp_path):
    assert run_page(page, tmp_path, "--example")


def test_the_tutorial_prints_what_it_shows(tmp_path):
    printed = run_page("tutorial.md", tmp_path, programs=("git", "terraform")).splitlines()

    remaining = (line.strip() for line in printed)
    missing = [line for line in blocks("tutorial.md", "text").splitlines() if line not in remaining]
    assert missing == [], "\n".join(printed)


def test_every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []


def test_every_error_code_is_listed_under_its_status():
    rows = re.findall(r"^\| (\d{3}.*?) \| (.*) \|$", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    listed = {
        (code, int(status))
        for statuses, codes in rows
        for status in re.findall(r"\d{3}", statuses)
        for code in re.findall(r"`(\w+)`", codes)
    }
    assert set(STATUS.items()) <= listed
