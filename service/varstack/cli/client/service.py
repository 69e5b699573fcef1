"""The client for the varstack service that VARSTACK_URL names."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, cast
from urllib.parse import quote, urlencode

from varstack.cli.api_types import Outcome, Page, Problem, Route, RouteBuilder
from varstack.cli.client.identity import bearer, job_identity
from varstack.cli.client.logins import login_file, saved_login
from varstack.cli.client.messages import MAY_HAVE_APPLIED, PROBLEM_TYPE, Request, Response, split_url
from varstack.cli.client.transport import Transport
from varstack.cli.failures import CommandError, ProblemError
from varstack.cli.output import github
from varstack.cli.output.results import wants_json, wants_override
from varstack.model import exact_json
from varstack.model.exact_json import Document

TIMEOUT_SECONDS = 60
RETRIES = 4
_JSON = "application/json"
# Each of varstack's documents has one of these.
_KNOWN_FIELDS = {
    "revision",
    "items",
    "grants",
    "token",
    "declared",
    "tfvars",
    "device_code",
    "attempt",
    "outputs",
}
_CHECK_URL = "Check VARSTACK_URL, and any proxy or gateway in front of the service."

Query = Mapping[str, object]
Body = Mapping[str, object] | bytes | None
T = TypeVar("T")


def _route(*segments: object) -> str:
    """The path under /v1. No segment can reach into another, whatever it holds."""
    if any(segment in ("", ".", "..") for segment in segments):
        raise CommandError("invalid_name", 'a name cannot be empty, "." or ".."')
    if any("/" in str(segment) for segment in segments):
        detail = "An environment, a set, a module and a version are each named apart."
        raise CommandError("invalid_name", 'a name cannot hold a "/"', detail)
    return "/v1/" + "/".join(quote(os.fsencode(str(segment)), safe="") for segment in segments)


# mypy knows from the segments which route it is, and so what it answers.
route = cast(RouteBuilder, _route)


class Client:
    """Calls the service. A call raises ProblemError for a refusal, and CommandError if there is no answer.

    In a query, a parameter that is None or False is left out.
    """

    def __init__(self, url: str, token: str | None, transport: Transport) -> None:
        self.url = url
        self._base = split_url(url, "VARSTACK_URL")
        if self._base.query or self._base.fragment or self._base.username is not None:
            summary = "VARSTACK_URL has more than the service's address"
            raise CommandError("invalid_setting", summary, "Leave out any user, password, query or fragment.")
        self._transport = transport
        self._uses_login = False
        self._authorization = bearer(token, "VARSTACK_TOKEN") if token else None

    def get(self, path: Route[T, object], **query: object) -> T:
        return cast(T, self.document(self.send("GET", path, query)))

    def post(self, path: Route[object, T], body: Body, **query: object) -> T:
        """A POST that changes nothing, and so may be sent again."""
        return cast(T, self.document(self.send("POST", path, query, body, repeatable=True)))

    def post_anonymously(self, path: Route[object, T], body: Body = None) -> T:
        return cast(T, self.document(self._exchange(self._request("POST", path, {}, body, {}))))

    def delete(self, path: str, headers: Mapping[str, str] | None = None, /, **query: object) -> Outcome:
        return self.write("DELETE", cast(Route[object, Outcome], path), None, headers, **query)

    def write(
        self,
        method: str,
        path: Route[object, T],
        /,
        body: Body = None,
        headers: Mapping[str, str] | None = None,
        **query: object,
    ) -> T:
        """Send a write. It is never sent again if it may have been applied.

        Without `--json`, a checked write's effects are asked for as a summary.
        """
        if "dry_run" in query and not wants_json():
            query = {"impact": "summary", **query}
        query |= {"override": True} if wants_override() else {}
        harmless = bool(query.get("dry_run"))
        return cast(
            T, self.document(self.send(method, path, query, body, headers=headers, repeatable=harmless))
        )

    def items(self, path: Route[Page[T], object], **query: object) -> Iterator[T]:
        """Every item of a list. A page is fetched when it is reached."""
        cursor = None
        while True:
            page = self.get(path, **query, cursor=cursor)
            if not isinstance(page.get("items"), list):
                raise self._not_varstack("its answer is not a list")
            yield from page["items"]
            if not (cursor := page.get("next")):
                return

    def send(
        self,
        method: str,
        path: str,
        query: Query | None = None,
        body: Body = None,
        *,
        headers: Mapping[str, str] | None = None,
        repeatable: bool = False,
        streamed: bool = False,
    ) -> Response:
        """The successful answer as it came. A body of bytes needs a Content-Type in `headers`."""
        self._authorization = self._authorization or self._sign_in()
        request = self._request(method, path, query or {}, body, {**self._authorization, **(headers or {})})
        request = request._replace(repeatable=repeatable or method == "GET")
        return self._exchange(request, streamed)

    def document(self, response: Response) -> Document:
        """The answer of any route but the bare tfvars."""
        document = _parse(response)
        if document is None or not document.keys() & _KNOWN_FIELDS:
            raise self._not_varstack(f"it answered {response.status} with {response.media_type}")
        return document

    def _request(
        self, method: str, path: str, query: Query, body: Body, headers: Mapping[str, str]
    ) -> Request:
        given = {name: value for name, value in query.items() if value is not None and value is not False}
        try:
            text = urlencode({name: "true" if value is True else value for name, value in given.items()})
            if isinstance(body, Mapping):
                body, headers = exact_json.dumps(body).encode(), {"Content-Type": _JSON, **headers}
        except UnicodeError:
            raise CommandError("invalid_encoding", "an argument or a value is not valid UTF-8") from None
        except RecursionError:
            raise CommandError("limit_exceeded", "a value is nested too deeply") from None
        return Request(method, self._base._replace(path=self._base.path + path, query=text), headers, body)

    def _sign_in(self) -> dict[str, str]:
        if not os.environ.get("VARSTACK_ID_TOKEN") and (saved := saved_login(self.url)):
            self._uses_login = True
            return bearer(saved, str(login_file(self.url)))
        jwt = job_identity(os.environ.get("VARSTACK_AUDIENCE") or self.url, self._transport)
        token = self.post_anonymously(route("auth", "oidc"), {"jwt": jwt}).get("token")
        if not token or not isinstance(token, str):
            raise self._not_varstack("signing in gave no token")
        github.mask(token)
        return bearer(token, "the token from signing in")

    def _exchange(self, request: Request, streamed: bool = False) -> Response:
        response = self._transport.send(request, streamed)
        status = response.status
        if 200 <= status < 300:
            return response
        problem = _parse(response) or {}
        if isinstance(problem.get("code"), str) and isinstance(problem.get("detail"), str):
            if problem["code"] == "unauthorized" and self._uses_login:
                problem |= {"summary": "Your login has ended", "advice": "Run `varstack login` again."}
            raise ProblemError(status, cast(Problem, problem))
        if 300 <= status < 400:
            target = response.headers.get("Location", "nowhere").partition("?")[0]
            detail = "The token is not sent on. If that is the service's address, put it in VARSTACK_URL."
            raise CommandError("redirected", f"{self.url} redirects to {target}", detail)
        caution = MAY_HAVE_APPLIED if status >= 500 and not request.repeatable else ""
        raise self._not_varstack(f"it answered {status} with {response.media_type}", caution)

    def _not_varstack(self, what: str, caution: str = "") -> CommandError:
        summary = f"{self.url} did not answer as varstack: {what}"
        return CommandError("unexpected_answer", summary, f"{_CHECK_URL}\n{caution}".strip())


def _parse(response: Response) -> Document | None:
    try:
        data: Any = (
            exact_json.read_document(response.body) if response.media_type in (_JSON, PROBLEM_TYPE) else None
        )
    except ValueError:
        return None
    return data if isinstance(data, dict) else None


def connect(timeout: float = TIMEOUT_SECONDS, retries: int = RETRIES) -> Client:
    """The client that the environment describes; the arguments are defaults. Nothing is sent yet."""
    url = os.environ.get("VARSTACK_URL", "").strip().rstrip("/")
    if not url:
        detail = "Set it to the service's address, such as http://127.0.0.1:8080."
        raise CommandError("missing_setting", "VARSTACK_URL is not set", detail)
    transport = Transport(
        _number("VARSTACK_TIMEOUT", timeout, 0.1, 86_400),
        int(_number("VARSTACK_RETRIES", retries, 0, 100)),
        os.environ.get("VARSTACK_CA_CERT") or None,
    )
    return Client(url, os.environ.get("VARSTACK_TOKEN", "").strip(), transport)


def _number(setting: str, default: float, least: float, most: float) -> float:
    try:
        if least <= (number := float(os.environ.get(setting) or default)) <= most:
            return number
    except ValueError:
        pass
    raise CommandError("invalid_setting", f"{setting} must be a number from {least} to {most}")
