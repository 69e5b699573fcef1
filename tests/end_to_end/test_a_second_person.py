"""One person proposes from the command line, chat announces it, and another approves in the browser."""

import json
import re
import stat
import subprocess

from playwright.sync_api import expect

from tests.support.browser import press
from tests.support.clock import eventually
from tests.support.command_line import CommandLine, clean_environment
from tests.support.provider import running_provider, sign_in_as
from tests.support.receiver import TAKEN, notices
from tests.support.review import under_review
from tests.support.server import VARSTACK
from tests.support.stub_server import StubServer


def log_in(url, page, config):
    settings = clean_environment({"VARSTACK_URL": url, "XDG_CONFIG_HOME": str(config)})
    with subprocess.Popen(
        [*VARSTACK, "login"], env=settings, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as login:
        address, code = re.fullmatch(
            r"Open (\S+) and enter the code (\S+)\n", login.stderr.readline()
        ).groups()
        sign_in_as(page, "author", address)
        page.get_by_label("The code").fill(code)
        press(page, "Confirm")
        assert "Signed in as sso:author@example.com" in login.communicate(timeout=60)[0]
    (kept,) = (path for path in config.rglob("*") if path.is_file())
    assert stat.S_IMODE(kept.stat().st_mode) == 0o600
    return kept


def test_a_change_to_production_has_two_people(server, new_page, tmp_path):
    under_review(server.api)
    admin, config = CommandLine(server.url), tmp_path / "config"
    pipeline = CommandLine(server.url, server.api.as_role("resolver").token)
    with running_provider() as provider, StubServer(TAKEN) as chat:
        admin("issuer", "set", "sso", "-", stdin=json.dumps(provider.settings())).ok()
        admin(
            "webhook", "create", "chat", "--url", "-", "--format", "slack", "-e", "prod", stdin=chat.url
        ).ok()
        kept = log_in(server.url, new_page(server.url), config)
        author = CommandLine(server.url, None)
        author.settings["XDG_CONFIG_HOME"] = str(config)

        assert "--propose" in author("set", "-e", "prod", "size=7").failed("review_required").err
        assert (
            "Proposed as" in author("set", "-e", "prod", "size=7", "--propose", "--message", "Sale").ok().out
        )
        assert pipeline("tfvars", "-e", "prod", "-m", "app").ok().json["size"] == 3

        (announcement,) = eventually(lambda: notices(chat))
        link = re.search(r"<(.*?)\|", announcement["blocks"][0]["text"]["text"])[1]
        page = sign_in_as(new_page(server.url), "lead", link)
        expect(page.locator("main")).to_contain_text("Sale")
        press(page, "Approve")
        expect(page.get_by_role("status")).to_contain_text("applied")

    assert pipeline("tfvars", "-e", "prod", "-m", "app").ok().json["size"] == 7
    auditor = server.api.as_role("reader", environments=["prod"])
    (item,) = auditor.get("/audit", environment="prod", variable="size", limit=1)["items"]
    assert (item["actor"], item["approvers"]) == ("sso:author@example.com", ["sso:lead@example.com"])

    token = kept.read_text().strip()
    author("logout").ok()
    assert not kept.exists()
    author("token", "whoami", VARSTACK_TOKEN=token).failed("unauthorized")
