"""Routes for tfvars and reports."""

from typing import Any

from flask import Response

from varstack.api.routing import Routes
from varstack.api.schemas.resolving import InputsBody, ResolveBody, TfvarsQuery, resolve_request_of
from varstack.model.resolution.request import ResolveRequest
from varstack.model.resolution.tfvars import TfvarsFormat
from varstack.operations.context import RequestContext
from varstack.operations.resolution.answers import TfvarsAnswer, fetch_tfvars, valid_report
from varstack.operations.views.reports import Report

routes = Routes("resolving", "A module's final values in an environment.")

TFVARS = "/environments/<environment>/modules/<module>/tfvars"
_MEDIA_TYPES = {TfvarsFormat.JSON: "application/json", TfvarsFormat.HCL: "text/plain; charset=utf-8"}
_INPUTS = {"env_vars": {"TF_VAR_region": "eu-west-1"}, "args": [{"var": "size=5"}]}
_TFVARS_ANSWER = {
    "description": "The bare tfvars. A variable on its default is left out unless `defaults=include`.",
    "headers": {
        "Varstack-Revision": {"description": "The revision that answered.", "schema": {"type": "integer"}},
        "Varstack-Module-Version": {
            "description": "Absent for `module_files`.",
            "schema": {"type": "string"},
        },
        "Varstack-Warnings": {
            "description": "How many warnings the report has.",
            "schema": {"type": "integer"},
        },
    },
    "content": {
        "application/json": {"schema": {"type": "object"}, "example": {"size": 3}},
        "text/plain": {"schema": {"type": "string"}, "example": "size = 3\n"},
    },
}


@routes.add("GET", TFVARS, None, query=TfvarsQuery, other_answers=_TFVARS_ANSWER)
def get_tfvars(context: RequestContext, **asked: Any) -> Response:
    """Fetch tfvars

    If any variable is missing or wrong, the answer is 422 with every problem.
    """
    return _tfvars(context, resolve_request_of(asked))


@routes.add(
    "POST", TFVARS, None, query=TfvarsQuery, body=InputsBody, example=_INPUTS, other_answers=_TFVARS_ANSWER
)
def post_tfvars(context: RequestContext, inputs: dict[str, Any], **asked: Any) -> Response:
    """Fetch tfvars, with the pipeline's own inputs

    Nothing in the body is kept.
    """
    return _tfvars(context, resolve_request_of(asked | inputs))


@routes.add(
    "POST", "/resolve", Report, body=ResolveBody, example={"environment": "prod", "module": "network"}
)
def resolve(context: RequestContext, body: dict[str, Any]) -> Report:
    """Report each value, its source and what it overrode

    It also previews locals, outputs and checks. If there is an error, the answer is 422 with the same fields
    inside the problem. Nothing in the body is kept.
    """
    return valid_report(
        context, resolve_request_of(body), body.get("reveal", False), body.get("preview", True)
    )


def _tfvars(context: RequestContext, resolve_request: ResolveRequest) -> Response:
    answer = fetch_tfvars(context, resolve_request)
    return Response(answer.text, headers=tfvars_headers(answer, resolve_request))


def tfvars_headers(answer: TfvarsAnswer, resolve_request: ResolveRequest) -> list[tuple[str, str]]:
    headers = [
        ("Content-Type", _MEDIA_TYPES[resolve_request.format]),
        ("Varstack-Revision", str(answer.revision)),
        ("Varstack-Warnings", str(answer.warnings)),
    ]
    return [*headers, ("Varstack-Module-Version", answer.version)] if answer.version else headers
