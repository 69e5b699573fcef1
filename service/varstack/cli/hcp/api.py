"""Reading an organisation's workspaces and variable sets through HCP Terraform's API, with GETs alone."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from varstack.cli.client.identity import bearer
from varstack.cli.client.messages import Request, Response, split_url
from varstack.cli.client.transport import Transport
from varstack.cli.failures import CommandError
from varstack.model import exact_json
from varstack.providers.loopback import is_loopback

DEFAULT_URL = "https://app.terraform.io"
MOST_PAGES = 1000
# HCP allows 30 requests a second for each user.
_SECONDS_BETWEEN = 1 / 25
_MOST_WAITS = 20
_LONGEST_WAIT = 60
_PAGE_SIZE = 100


@dataclass(frozen=True, slots=True)
class Variable:
    """A variable as HCP has it. `category` is `terraform` or `env`, and a sensitive one has no `value`."""

    key: str
    value: str = field(repr=False)
    category: str
    hcl: bool
    sensitive: bool
    description: str


@dataclass(frozen=True, slots=True)
class Workspace:
    id: str
    name: str
    project: str | None


@dataclass(frozen=True, slots=True)
class HcpVariableSet:
    """A variable set, with the ids of the workspaces and the projects that it is applied to."""

    id: str
    name: str
    is_global: bool
    has_priority: bool
    is_projects_own: bool
    workspaces: frozenset[str]
    projects: frozenset[str]


class HcpClient:
    """Each call raises CommandError unless it has the whole of what it asked for."""

    def __init__(self, url: str, token: str, organization: str, transport: Transport) -> None:
        self._base = split_url(url.rstrip("/"), "--url")
        if self._base.scheme != "https" and not is_loopback(url):
            raise CommandError("invalid_setting", "--url must be https, since TFE_TOKEN is sent to it")
        self._headers = {**bearer(token, "TFE_TOKEN"), "Accept": "application/vnd.api+json"}
        self._organization, self._transport = organization, transport
        self._last_sent = 0.0

    def workspaces(self) -> list[Workspace]:
        with self._understood():
            return [
                Workspace(item["id"], item["attributes"]["name"], _related(item, "project").get("id"))
                for item in self._items("organizations", self._organization, "workspaces")
            ]

    def variable_sets(self) -> list[HcpVariableSet]:
        with self._understood():
            return [
                HcpVariableSet(
                    item["id"],
                    item["attributes"]["name"],
                    bool(item["attributes"].get("global")),
                    bool(item["attributes"].get("priority")),
                    _related(item, "parent").get("type") == "projects",
                    frozenset(workspace["id"] for workspace in _related(item, "workspaces")),
                    frozenset(project["id"] for project in _related(item, "projects")),
                )
                for item in self._items("organizations", self._organization, "varsets")
            ]

    def variables_of(self, owner: Workspace | HcpVariableSet) -> list[Variable]:
        is_workspace = isinstance(owner, Workspace)
        path = (
            ("workspaces", owner.id, "vars")
            if is_workspace
            else ("varsets", owner.id, "relationships", "vars")
        )
        with self._understood():
            return [
                Variable(
                    fields["key"],
                    fields.get("value") or "",
                    fields["category"],
                    bool(fields.get("hcl")),
                    bool(fields.get("sensitive")),
                    fields.get("description") or "",
                )
                for fields in (item["attributes"] for item in self._items(*path))
            ]

    def _items(self, *path: str) -> Iterator[Any]:
        """Pages are asked for by number. A `links.next` is not followed, as it could lead to another host."""
        for number in range(1, MOST_PAGES + 1):
            page = self._get(path, {"page[number]": number, "page[size]": _PAGE_SIZE})
            yield from page["data"]
            pagination = (page.get("meta") or {}).get("pagination") or {}
            if not ((page.get("links") or {}).get("next") or pagination.get("next-page")):
                return
        raise CommandError("limit_exceeded", f"HCP's list of {path[-1]} has over {MOST_PAGES:,} pages")

    def _get(self, path: tuple[str, ...], query: dict[str, int]) -> Any:
        route = "/".join(quote(segment, safe="") for segment in path)
        url = self._base._replace(path=f"{self._base.path}/api/v2/{route}", query=urlencode(query))
        for _ in range(_MOST_WAITS):
            time.sleep(max(self._last_sent + _SECONDS_BETWEEN - time.monotonic(), 0))
            self._last_sent = time.monotonic()
            response = self._transport.send(Request("GET", url, self._headers, waits_itself=True))
            if response.status != HTTPStatus.TOO_MANY_REQUESTS:
                break
            time.sleep(_reset_seconds(response))
        if response.status != HTTPStatus.OK:
            raise self._refused(response.status, path)
        return exact_json.read_document(response.body)

    def _refused(self, status: int, path: tuple[str, ...]) -> CommandError:
        host, what = self._base.netloc, "/".join(path[:2])
        if status == HTTPStatus.UNAUTHORIZED:
            return CommandError("hcp_refused", f"{host} does not take TFE_TOKEN", "Check it, and --url.")
        if status in (HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            detail = "Check --organization, and that the token may read its variables and variable sets."
            return CommandError("hcp_refused", f"{host} has no {what} that this token may read", detail)
        summary = f"{host} answered {status} for {what}, so nothing was imported"
        return CommandError("hcp_refused", summary, "Check --url, or try again later.")

    @contextmanager
    def _understood(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError):
            summary = f"{self._base.netloc} did not answer as HCP Terraform, so nothing was imported"
            raise CommandError("unexpected_answer", summary, "Check --url.") from None


def _related(item: Any, name: str) -> Any:
    """A relationship's one resource or its list, or an empty dict."""
    return ((item.get("relationships") or {}).get(name) or {}).get("data") or {}


def _reset_seconds(response: Response) -> float:
    with suppress(ValueError):
        if (seconds := float(response.headers.get("X-RateLimit-Reset", ""))) >= 0:
            return min(seconds, _LONGEST_WAIT)
    return 1
