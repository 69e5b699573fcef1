"""The rules that a request's checkout brings."""

from base64 import b64encode
from functools import partial

import pytest

from tests.support.rules import put_rule, rule
from tests.support.syncing import SHOP, repository, sync


@pytest.fixture
def database():
    return "sqlite"


def resolve(api, text, use="local", **inputs):
    checkout = {
        "managed_by": SHOP,
        "use": use,
        "modules": ["web"],
        "environments": {"prod": {"uses": {"web": "latest"}}},
    }
    rules = {} if text is None else {"rules": {"a.hcl": b64encode(text.encode()).decode()}}
    return api.resolve("prod", "web", checkout=checkout | rules, **inputs)


def failed(answer):
    return {item["rule"] for item in answer.diagnostics("rule_failed")}


def test_they_replace_only_the_repositorys_own_and_only_for_that_local_request(api):
    sync(api, repository(["web"], rules={"a.hcl": rule("synced", "condition = var.size < 5")})).ok()
    put_rule(api, "condition = var.size < 6", name="admins").ok()
    own = rule("own", "condition = var.size < 7")
    given = partial(resolve, api, values={"size": 7})

    assert failed(given(own)) == {"admins", "own"}
    assert failed(given(own, "synced")) == failed(given(None)) == {"admins", "synced"}


def test_they_are_no_way_to_guess_a_secret(api):
    sync(api, repository(["web"])).ok()
    api.put_set("prod/secrets", {"password": "hunter2"}).ok()
    guess = rule("guess", 'condition = !startswith(var.password, "h")')

    assert failed(resolve(api.as_role("resolver"), guess)) == {"guess"}
    resolve(api.as_role("reader"), guess).refused(403, "forbidden")
