"""Two versions that differ only in a default that isn't the variable's own, or that is a secret."""

import pytest

from tests.support.console import Visitor
from tests.support.modules import variable


@pytest.fixture(autouse=True)
def _two_versions(api):
    for version, size, secret in (("1", 8, "hunter2"), ("2", 16, "hunter3")):
        text = (
            variable("disks", f"type = list(object({{ size = optional(number, {size}) }}))")
            + variable("key", f'default = "{secret}"', "sensitive = true")
            + variable(
                "login", f'type = object({{ key = optional(string, "{secret}") }})', "sensitive = true"
            )
            + variable("same", 'default = "hunter1"', "sensitive = true")
        )
        api.upload("app", text, version).ok()


def test_the_api_shows_them_and_a_secret_only_as_changed(api):
    found = api.get("/modules/app/versions/2").ok()

    assert found["variables"]["disks"]["attribute_defaults"] == {"[*].size": {"value": 16}}
    assert found["changed_secret_defaults"] == ["key", "login"]
    assert "hunter" not in found.text


def test_the_console_shows_them_and_a_secret_only_as_changed(app):
    console = Visitor(app).sign_in()
    changes = console.get("/modules/app/changes").ok()

    assert "[*].size defaults to 16" in console.get("/modules/app").text
    assert all(words in changes.text for words in ("Changed 3", "Default of [*].size", "(another secret)"))
    assert "hunter" not in changes.html
