"""oidc-provider-mock, a whole OpenID provider, in a process of its own on loopback."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import urllib3

from tests.support.browser import press
from tests.support.clock import eventually
from tests.support.programs import free_port

LABEL = "Example SSO"


class Provider:
    def __init__(self, url):
        self.url = url

    def add_person(self, subject, **claims):
        assert urllib3.request("PUT", f"{self.url}/users/{subject}", json=claims).status == 204

    def settings(self):
        """The body of `PUT /issuers/{name}`."""
        rules = {"platform": {"role": "writer"}, "leads": {"role": "approver", "environments": ["prod"]}}
        return {
            "issuer": self.url,
            "label": LABEL,
            "client_id": "varstack",
            "client_secret": "the client's secret",
            "rules": [{"claims": {"groups": group}, "grants": [grant]} for group, grant in rules.items()],
        }

    def is_up(self):
        with suppress(urllib3.exceptions.HTTPError):
            return urllib3.request(
                "GET", f"{self.url}/.well-known/openid-configuration", retries=False
            ).status


@contextmanager
def running_provider():
    port = free_port()
    command = [sys.executable, "-m", "oidc_provider_mock", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            provider = Provider(f"http://127.0.0.1:{port}")
            eventually(provider.is_up, 90)
            for name, groups in (
                ("author", ["platform"]),
                ("lead", ["staff", "leads"]),
                ("guest", ["staff"]),
            ):
                provider.add_person(f"{name}-id", email=f"{name}@example.com", groups=groups)
            yield provider
        finally:
            process.kill()


def leave_for_provider(page, address):
    page.goto(address)
    press(page, f"Sign in with {LABEL}", "link")
    page.get_by_placeholder("sub").wait_for()


def authorize(page, name):
    page.get_by_placeholder("sub").fill(f"{name}-id")
    press(page, "Authorize")


def sign_in_as(page, name, address):
    leave_for_provider(page, address)
    authorize(page, name)
    page.get_by_role("button", name="Sign out").wait_for()
    return page
