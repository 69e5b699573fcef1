"""The usual fetch goes round Flask, and nobody can tell."""

import pytest
from flask import Flask

from tests.support.api import ADMIN_TOKEN, Api
from varstack.api.fast_path import FastPath

PATH = "/v1/environments/prod/modules/app/tfvars"
USUAL = [
    ("GET", PATH, None),
    ("GET", f"{PATH}?format=hcl&defaults=include&workspace=a", None),
    ("POST", f"{PATH}?defaults=omit", '{"args": [{"var": "size=5"}]}'),
    ("POST", PATH, '{"values": {"size": 11}}'),
    ("GET", PATH.replace("prod", "nowhere"), None),
]
UNUSUAL = [
    ("HEAD", PATH, None),
    ("PUT", PATH, "{}"),
    ("POST", PATH, None),
    ("POST", PATH, '{"args": 1}'),
    ("POST", PATH, '{"values": {}, "values": {}}'),
    ("POST", PATH, '{"module_path": "x"}'),
    ("POST", PATH, '{"module_files": {"main.tf": ""}}'),
    ("POST", PATH, '{"values": {"region": "' + "x" * 10_000 + '"}}'),
    ("GET", f"{PATH}?format=hcl&format=json", None),
    ("GET", f"{PATH}?format=h%63l", None),
    ("GET", f"{PATH}?colour=red", None),
    ("GET", PATH.replace("prod", "p" * 129), None),
    ("GET", f"{PATH}%0A", None),
]


@pytest.fixture
def database():
    return "sqlite"


def seen(api, method, path, body, token):
    answer = api.send(method, path, {"Authorization": f"Bearer {token}"}, body)
    headers = dict(answer.headers)
    return answer.status, answer.text.replace(headers.pop("X-Request-Id"), ""), headers


@pytest.mark.parametrize("token", [ADMIN_TOKEN, ""])
def test_every_answer_is_the_routes_own(team, app, monkeypatch, token):
    short = [seen(team, *request, token) for request in USUAL + UNUSUAL]

    monkeypatch.setattr(FastPath, "_usual_request", lambda *_: None)

    assert short == [seen(Api.of_app(app), *request, token) for request in USUAL + UNUSUAL]


def test_a_usual_fetch_is_not_dispatched(team, monkeypatch):
    monkeypatch.delattr(Flask, "dispatch_request")

    assert [seen(team, *request, ADMIN_TOKEN)[0] for request in USUAL] == [200, 200, 200, 422, 404]
