"""Declaring a route: what it takes, what it gives, and how that is sent."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps
from http import HTTPStatus
from typing import Any, TypeVar

from flask import Response
from flask_smorest import Blueprint
from msgspec import Struct

from varstack.api.parsing import load, load_body, load_query
from varstack.api.requests import bearer_context
from varstack.api.schemas import fields
from varstack.api.schemas.common import NoParameters
from varstack.api.schemas.fields import Strict
from varstack.model.names import MAX_NAME_LENGTH, NAME_PATTERN
from varstack.operations.views.base import encode, fields_of
from varstack.operations.views.writes import Written

Handler = TypeVar("Handler", bound=Callable[..., Any])
PREFIX = "/v1"


class PathNames(Strict):
    environment = fields.name()
    module = fields.name()
    version = fields.version()
    set = fields.name()
    name = fields.name()
    variable = fields.variable()
    id = fields.name()
    revision = fields.integer(strict=False)


@dataclass(frozen=True, slots=True)
class Route:
    """One route. `answer` is the view's type. `other_answers` is merged into the spec's 200 response."""

    method: str
    path: str
    operation: str
    answer: Any
    creates: bool
    public: bool
    other_answers: dict[str, Any]


@dataclass
class Routes:
    """The routes of one kind of resource."""

    tag: str
    description: str
    declared: list[Route] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.blueprint = Blueprint(self.tag, __name__, url_prefix=PREFIX, description=self.description)

    def add(
        self,
        method: str,
        path: str,
        answer: Any,
        *,
        query: type[Strict] = NoParameters,
        body: type[Strict] | None = None,
        example: object = None,
        creates: bool = False,
        public: bool = False,
        raw_body: dict[str, Any] | None = None,
        other_answers: dict[str, Any] | None = None,
    ) -> Callable[[Handler], Handler]:
        """The handler gets the call unless the route is `public`, then the loaded body if there is one,
        and then the path's names and the loaded parameters as keywords. It reads a `raw_body` itself:
        that only describes one, by media type.
        """

        query_schema, body_schema = query(), body() if body else None

        def register(handler: Handler) -> Handler:
            # flask-smorest only describes the arguments. Its own reading would turn long numbers into floats.
            described = self.blueprint.arguments(query_schema, location="query")(handler)
            if body_schema:
                required = not body_schema.may_be_absent
                described = self.blueprint.arguments(body_schema, example=example, required=required)(
                    described
                )
            if raw_body:
                described = self.blueprint.doc(requestBody={"required": True, "content": raw_body})(described)

            @wraps(described)
            def view(**names: str) -> Response:
                context = None if public else bearer_context()
                _check_names(names)
                parameters = load_query(query_schema)
                if context and (options := parameters.get("options")) and options.dry_run:
                    context = context.previewing()
                leading = [context] if context else []
                if body_schema:
                    leading.append(load_body(body_schema, context))
                return render(handler(*leading, **names, **parameters))

            self.blueprint.route(path, methods=[method], provide_automatic_options=False)(view)
            self.declared.append(
                Route(method, PREFIX + path, handler.__name__, answer, creates, public, other_answers or {})
            )
            return handler

        return register


_PATH_NAMES = PathNames()
_NAME = re.compile(NAME_PATTERN)


def _check_names(names: dict[str, str]) -> None:
    """A plain name is valid wherever it stands but as a variable's, so it is spared the slower schema."""
    for part, name in names.items():
        if part == "variable" or len(name) > MAX_NAME_LENGTH or not _NAME.fullmatch(name):
            load(_PATH_NAMES, {part: name}, "path's")


def render(result: Response | Struct | Written[Struct]) -> Response:
    if isinstance(result, Response):
        return result
    status = HTTPStatus.OK
    content: object = result
    revision = getattr(result, "revision", None) if hasattr(result, "actor") else None
    if isinstance(result, Written):
        own, outcome = fields_of(result.resource), result.outcome
        diagnostics = [*own.get("diagnostics", ()), *outcome.diagnostics]
        content = {**own, **fields_of(outcome), "diagnostics": diagnostics}
        status = HTTPStatus.CREATED if result.created else status
        status = HTTPStatus.ACCEPTED if outcome.id else status
        revision = outcome.revision if own and not (outcome.dry_run or outcome.id) else None
    response = Response(encode(content) + b"\n", status, mimetype="application/json")
    if revision is not None:
        response.set_etag(str(revision))
    return response
