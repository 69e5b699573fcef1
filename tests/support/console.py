"""Using the console in process, as a browser with no JavaScript does."""

import io
import re
from dataclasses import dataclass, field
from functools import cached_property
from html.parser import HTMLParser
from urllib.parse import urlencode

from tests.support.api import ADMIN_TOKEN

WEBAPP = """
variable "size" {
  type        = number
  description = "How many servers to run."
  validation {
    condition     = var.size >= 2
    error_message = "Two or more are needed."
  }
}
variable "region" { default = "local" }
variable "name" {
  type    = string
  default = "app"
}
variable "zones" {
  type    = list(string)
  default = []
}
variable "password" {
  type      = string
  sensitive = true
  default   = ""
}
variable "ticket" {
  ephemeral = true
  default   = null
}
"""
STAGING_SECRET = "secret-of-staging"
PROD_SECRET = "secret-of-production"
MARKUP = "\"'></textarea><blink onload=x>"
_NAMES = {
    "environment": "prod",
    "module": "webapp",
    "set": "main",
    "variable": "size",
    "id": "first-admin",
    "name": "main",
    "revision": "1",
}
_PUBLIC = {f"console.{name}" for name in ("sign_in", "sign_in_with", "signed_in", "asset")}
_NEEDED = {
    "/promote": "?module=webapp&source=staging&target=prod&variable=size",
    "/environments/prod/sets/main/rollback": "?revision=1",
    "/environments/prod/sets/main/undo": "?revision=6&variable=size",
    "/environments/prod/sets/main/entries/size": "?edit=/0",
}


def addresses(app, method):
    """Of every page but those of signing in."""
    rules = [rule for rule in app.url_map.iter_rules() if rule.endpoint.startswith("console.")]
    paths = [
        re.sub(r"<(\w+)>", lambda found: _NAMES[found[1]], rule.rule)
        for rule in rules
        if method in rule.methods and rule.endpoint not in _PUBLIC
    ]
    assert paths
    return [path + _NEEDED.get(path, "") for path in paths]


def stock(api):
    """The module webapp, in staging and prod, which inherit from global."""
    api.upload("webapp", WEBAPP).ok()
    api.environment("global").ok()
    api.put_set("global/main", {"region": "us-east-1", "size": 2}).ok()
    for name, size, secret in (("staging", 5, STAGING_SECRET), ("prod", 3, PROD_SECRET)):
        api.environment(name, inherits=["global"], uses={"webapp": "latest"}).ok()
        api.put_set(f"{name}/main", {"size": size, "password": secret}).ok()


@dataclass
class Form:
    """`fields` is what would be sent as it stands."""

    method: str
    action: str | None
    fields: dict = field(default_factory=dict)


class _Reader(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.forms, self.links, self.tags, self.texts = [], [], [], []
        self._select = self._filling = None
        self.feed(html.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd"))

    def handle_starttag(self, tag, attrs):
        found = dict(attrs)
        self.tags.append((tag, found))
        if tag == "form":
            self.forms.append(Form(found.get("method", "get"), found.get("action")))
        elif tag == "a" and "href" in found:
            self.links.append(found["href"])
        elif tag == "option" and self._select:
            if "selected" in found or self._select not in self.forms[-1].fields:
                self._fill(self._select, found.get("value"))
        elif tag in ("input", "textarea", "select") and "name" in found:
            self._control(tag, found)

    def _control(self, tag, found):
        if tag == "select":
            self._select = found["name"]
        elif tag == "textarea":
            self._fill(found["name"], None)
        elif found.get("type") not in ("checkbox", "radio", "file"):
            self._fill(found["name"], found.get("value", ""))
        elif "checked" in found:
            self._fill(found["name"], found.get("value", "on"))

    def _fill(self, name, value):
        """With no value, the element's text gives it."""
        self.forms[-1].fields[name] = value or ""
        self._filling = name if value is None else None

    def handle_data(self, data):
        self.texts.append(data)
        if self._filling:
            self._fill(self._filling, data.removeprefix("\n"))

    def handle_endtag(self, tag):
        self._filling = None
        if tag == "select":
            self._select = None


def forms_in(html):
    return _Reader(html).forms


@dataclass
class Page:
    visitor: "Visitor"
    address: str
    status: int
    headers: object
    html: str

    @cached_property
    def read(self):
        return _Reader(self.html)

    @property
    def text(self):
        return " ".join("".join(self.read.texts).split())

    @property
    def form(self):
        """The last one that posts: the first signs out."""
        return [found for found in self.read.forms if found.method == "post"][-1]

    def ok(self):
        assert self.status == 200, f"{self.address}: {self.status}: {self.text}"
        return self

    def submit(self, changes=None, intent="save", file=None):
        """A change to None unticks a box. `file` is a name and bytes."""
        fields = self.form.fields | (changes or {}) | {"intent": intent}
        data = {name: text.replace("\n", "\r\n") for name, text in fields.items() if text is not None}
        if file:
            data["file"] = (io.BytesIO(file[1]), file[0])
        return self.visitor.post(self.form.action or self.address, data)

    def followed(self):
        """A write that was saved with warnings leads nowhere by itself, so its own page is given."""
        if self.status == 200 and "data-saved" in self.html:
            return self
        assert self.status == 303, f"{self.status}: {self.text}"
        return self.visitor.get(self.headers["Location"]).ok()


class Visitor:
    """It keeps cookies, and follows no redirect unless asked."""

    def __init__(self, app):
        self.client = app.test_client()

    def sign_in(self, token=ADMIN_TOKEN):
        assert self.get("/sign-in").submit({"token": token}).status == 303
        return self

    def get(self, address, headers=None, **query):
        joint = "&" if "?" in address else "?"
        return self.open(
            "GET", address + joint + urlencode(query, True) if query else address, headers=headers
        )

    def post(self, address, data, **options):
        return self.open("POST", address, data=data, **options)

    def open(self, method, address, **options):
        with self.client.open(address, method=method, **options) as response:
            return Page(self, address, response.status_code, response.headers, response.text)

    def crawl(self, start="/"):
        """Every page that links lead to, by address."""
        pages, pending = {}, [start]
        while pending:
            address = pending.pop().partition("#")[0]
            if address and address not in pages:
                page = pages[address] = self.get(address)
                links = [page.headers["Location"]] if page.status == 303 else page.read.links
                pending += [link for link in links if link.count("open=") < 2 and "/reference?" not in link]
        return pages
