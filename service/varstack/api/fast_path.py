"""Serving the usual fetch without Flask, whose dispatch would take longer than the fetch itself.

It has the same schemas and the same operation as the route. Whatever is unusual or malformed goes on to the
route untouched, and Flask answers every refusal.
"""

import io
import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask

from varstack.api.bodies import parse_json
from varstack.api.problems import problem_response
from varstack.api.requests import RULE_KEY, SERVICE_KEY, common_headers, context_of
from varstack.api.routes.resolving import TFVARS, tfvars_headers
from varstack.api.routing import PREFIX
from varstack.api.schemas.loading import load_within
from varstack.api.schemas.resolving import InputsBody, TfvarsQuery, resolve_request_of
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN
from varstack.model.refusals import RefusalError
from varstack.model.resolution.request import ResolveRequest
from varstack.operations.context import Service
from varstack.operations.resolution.answers import fetch_tfvars

_RULE = PREFIX + TFVARS
_PATH = re.compile(re.sub(r"<(\w+)>", rf"(?P<\1>{NAME_PATTERN})", _RULE))
_PLAIN_QUERY = re.compile(r"\w+=[\w.-]+(&\w+=[\w.-]+)*", re.ASCII)
_SMALL_LENGTH = re.compile(r"[1-9][0-9]{0,3}")
_QUERY, _BODY = TfvarsQuery(), InputsBody()


class FastPath:
    """WSGI middleware that answers the usual fetch itself, and passes on all else."""

    def __init__(self, app: Flask) -> None:
        self._app, self._onward = app, app.wsgi_app
        self._service: Service = app.extensions[SERVICE_KEY]

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            if (request := self._usual_request(environ)) is not None:
                environ[RULE_KEY] = _RULE
                answer = fetch_tfvars(context_of(self._service, environ), request)
        except Exception as failure:  # noqa: BLE001
            with self._app.request_context(environ):
                return self._app.process_response(problem_response(failure))(environ, start_response)
        if request is None:
            return self._onward(environ, start_response)
        body = answer.text.encode()
        length = ("Content-Length", str(len(body)))
        start_response("200 OK", [*tfvars_headers(answer, request), length, *common_headers(environ)])
        return [body]

    def _usual_request(self, environ: WSGIEnvironment) -> ResolveRequest | None:
        method, query = environ["REQUEST_METHOD"], environ["QUERY_STRING"]
        path = _PATH.fullmatch(environ["PATH_INFO"])
        if not path or method not in ("GET", "POST") or max(map(len, path.groups())) > MAX_NAME_LENGTH:
            return None
        given: dict[str, Any] = path.groupdict()
        limits = self._service.store.limits
        try:
            if query:
                parameters = dict(pair.partition("=")[::2] for pair in query.split("&"))
                if not _PLAIN_QUERY.fullmatch(query) or len(parameters) <= query.count("&"):
                    return None
                given |= load_within(limits, _QUERY, parameters)
            if method == "POST":
                if (body := _small_body(environ, limits.request_bytes)) is None:
                    return None
                given |= load_within(limits, _BODY, parse_json(body, limits))
            return None if "module_files" in given else resolve_request_of(given)
        except RefusalError:
            return None


def _small_body(environ: WSGIEnvironment, most: int) -> bytes | None:
    """What it reads can be read again."""
    length = environ.get("CONTENT_LENGTH", "")
    if not _SMALL_LENGTH.fullmatch(length) or int(length) > most or "HTTP_CONTENT_ENCODING" in environ:
        return None
    try:
        body: bytes = environ["wsgi.input"].read(int(length))
    except OSError:
        body = b""
    environ["wsgi.input"] = io.BytesIO(body)
    return body if len(body) == int(length) else None
