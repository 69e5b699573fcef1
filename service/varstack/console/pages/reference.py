"""A reference of the API, made from its spec."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import yaml
from flask import Response

from varstack.console.rendering import page
from varstack.console.routing import Pages
from varstack.operations.context import RequestContext
from varstack.resources import shipped

pages = Pages()
Spec = Mapping[str, Any]
_METHODS = ("get", "put", "patch", "post", "delete")


@dataclass(frozen=True, slots=True)
class RouteReference:
    """One route as the page shows it. `body` and `answer` have the content by media type."""

    method: str
    path: str
    operation: Spec
    parameters: list[Spec]
    body: Spec
    answer: Spec


@pages.view("/reference")
def reference(context: RequestContext) -> Response:
    spec = _spec()
    routes: dict[str, list[RouteReference]] = {}
    for path, item in spec["paths"].items():
        for method in (method for method in _METHODS if method in item):
            routes.setdefault(item[method]["tags"][0], []).append(_route(method, path, item))
    about = {tag["name"]: tag.get("description") for tag in spec["tags"]}
    return page(
        "reference", info=spec["info"], routes=routes, about=about, schemas=spec["components"]["schemas"]
    )


def _route(method: str, path: str, item: Spec) -> RouteReference:
    operation = item[method]
    body = operation.get("requestBody", {}).get("content", {})
    answer = operation["responses"].get("200", {}).get("content", {})
    return RouteReference(method.upper(), path, operation, operation.get("parameters", []), body, answer)


@cache
def _spec() -> Spec:
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    spec: Spec = yaml.load(shipped("openapi.yaml").read_bytes(), loader)
    return spec
