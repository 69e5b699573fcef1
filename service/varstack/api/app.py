"""Putting the API on a Flask app."""

from flask import Flask, Response, request

from varstack.api import health
from varstack.api.fast_path import FastPath
from varstack.api.problems import problem_response
from varstack.api.requests import SERVICE_KEY, common_headers
from varstack.api.routes import (
    audit,
    environments,
    issuers,
    modules,
    outputs,
    overview,
    placing,
    promotions,
    proposals,
    resolving,
    rules,
    runs,
    secret_stores,
    sets,
    signing_in,
    syncs,
    tokens,
    webhooks,
)
from varstack.operations.context import Service

ROUTES = [
    routes_module.routes
    for routes_module in (
        resolving,
        modules,
        environments,
        sets,
        promotions,
        placing,
        syncs,
        proposals,
        overview,
        rules,
        runs,
        outputs,
        audit,
        tokens,
        issuers,
        signing_in,
        secret_stores,
        webhooks,
    )
]


def install_api(app: Flask, service: Service) -> None:
    app.extensions[SERVICE_KEY] = service
    # A redirect to the merged path would lose a client's body or its token.
    app.url_map.merge_slashes = False
    app.register_blueprint(health.blueprint)
    for routes in ROUTES:
        app.register_blueprint(routes.blueprint)
    app.register_error_handler(Exception, problem_response)
    app.after_request(_common_headers)
    app.wsgi_app = FastPath(app)  # type: ignore[method-assign]


def _common_headers(response: Response) -> Response:
    for name, value in common_headers(request.environ):
        response.headers.setdefault(name, value)
    return response
