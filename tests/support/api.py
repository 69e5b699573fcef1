"""Calling the API as a user does, in process or over HTTP."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from json import loads
from urllib.parse import urlencode

import urllib3

from varstack.operations.views.base import encode

ADMIN_TOKEN = "admin-token-of-the-tests-0123456789"
KEY = "dGhlIGtleSBvZiB0aGUgdGVzdHMsIDMyIGJ5dGVzLiE="
_NO_BODY = object()


@dataclass
class Answer:
    status: int
    headers: object
    text: str

    @cached_property
    def json(self):
        return loads(self.text, parse_float=Decimal)

    def __getitem__(self, field):
        return self.json[field]

    def ok(self):
        assert self.status in (200, 201), f"{self.status}: {self.text}"
        return self

    def refused(self, status, code):
        assert (self.status, self.json.get("code")) == (status, code), self.text
        assert self.headers["Content-Type"] == "application/problem+json"
        return self

    def diagnostics(self, code):
        return [found for found in self.json.get("diagnostics", []) if found["code"] == code]


class Api:
    """Paths are beneath /v1. Keywords that aren't named here are the query's parameters."""

    def __init__(self, send, token=ADMIN_TOKEN):
        self.send = send
        self.token = token

    @classmethod
    def of_app(cls, app):
        client = app.test_client(use_cookies=False)

        def send(method, path, headers, data):
            with client.open(path, method=method, headers=headers, data=data) as response:
                return Answer(response.status_code, response.headers, response.text)

        return cls(send)

    @classmethod
    def of_url(cls, url, token=ADMIN_TOKEN, timeout=60):
        def send(method, path, headers, data):
            with urllib3.PoolManager(retries=False, timeout=timeout) as pool:
                response = pool.request(method, url + path, headers=headers, body=data)
            return Answer(response.status, response.headers, response.data.decode())

        return cls(send, token)

    def request(self, method, path, body=_NO_BODY, /, *, data=None, headers=None, **query):
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body is not _NO_BODY:
            data, sent["Content-Type"] = encode(body), "application/json"
        words = {
            name: str(value).lower() if isinstance(value, bool) else value for name, value in query.items()
        }
        return self.send(
            method, f"/v1{path}{'?' if words else ''}{urlencode(words)}", sent | (headers or {}), data
        )

    def get(self, path, /, **options):
        return self.request("GET", path, **options)

    def put(self, path, /, *body, **options):
        return self.request("PUT", path, *body, **options)

    def patch(self, path, /, *body, **options):
        return self.request("PATCH", path, *body, **options)

    def post(self, path, /, *body, **options):
        return self.request("POST", path, *body, **options)

    def delete(self, path, /, **options):
        return self.request("DELETE", path, **options)

    def items(self, path, /, **query):
        """Every item of a list, through all its pages."""
        page = self.get(path, **query).ok()
        return page["items"] + (self.items(path, **{**query, "cursor": page["next"]}) if page["next"] else [])

    def head_revision(self):
        return self.get("/audit", limit=1).ok()["items"][0]["revision"]

    def holding(self, *grants, name="someone", **fields):
        """The API as seen with a new token."""
        return Api(self.send, self.post("/tokens", {"name": name, "grants": grants, **fields}).ok()["token"])

    def as_role(self, role, **scope):
        return self.holding({"role": role, **scope}, name=role)

    def upload(self, module, text, version="1.0.0", **query):
        return self.put(f"/modules/{module}/versions/{version}", {"files": {"main.tf": text}}, **query)

    def environment(self, name, **settings):
        return self.put(f"/environments/{name}", settings)

    def put_set(self, place, values=None, entries=None, **settings):
        """`place` is `environment/set`. `values` are plain, and `entries` are whole entries."""
        variables = {name: {"value": value} for name, value in (values or {}).items()} | (entries or {})
        return self.put(set_path(place), {"variables": variables, **settings})

    def patch_set(self, place, entries, **options):
        return self.patch(set_path(place), {"variables": entries}, **options)

    def tfvars(self, environment, module, inputs=None, **query):
        path = f"/environments/{environment}/modules/{module}/tfvars"
        return self.get(path, **query) if inputs is None else self.post(path, inputs, **query)

    def resolve(self, environment, module, **body):
        return self.post("/resolve", {"environment": environment, "module": module, **body})


def set_path(place):
    environment, name = place.split("/")
    return f"/environments/{environment}/sets/{name}"
