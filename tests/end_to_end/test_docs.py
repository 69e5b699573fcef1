"""The manual, against the product."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.api import ADMIN_TOKEN
from tests.support.programs import ROOT, require
from tests.support.server import Server
from varstack.api.problems import STATUS

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", ["api.md", "platform.md", "auditing.md", "review.md"])
def test_a_guides_commands_run_as_they_stand(page, tmp_path):
    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL))
    assert script
    for program in ("curl", "openssl"):
        require(program)
    settings = {"VARSTACK_DATA_DIR": str(tmp_path / "data"), "VARSTACK_ADMIN_TOKEN": ADMIN_TOKEN}

    with Server(settings, tmp_path / "log", "--example") as server:
        environment = {
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
            "TMPDIR": str(tmp_path),
            "VARSTACK_URL": server.url,
            "VARSTACK_TOKEN": ADMIN_TOKEN,
        }
        ran = subprocess.run(
            [require("bash"), "-euxo", "pipefail", "-c", script],
            cwd=ROOT,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    assert ran.returncode == 0, ran.stderr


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
