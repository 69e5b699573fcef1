"""The routes that need no token: liveness, readiness, the spec and the one-file client."""

from typing import Any

from flask import Blueprint, Response

from varstack.api.requests import current_service
from varstack.one_file.building import NAME, build, checksum_line
from varstack.resources import shipped

blueprint = Blueprint("health", __name__)
OK = b'{"status":"ok"}\n'


@blueprint.get("/healthz")
def healthz() -> Response:
    """Say that the process is alive"""
    return Response(OK, mimetype="application/json")


@blueprint.get("/readyz")
def readyz() -> Response:
    """Say that the database answers"""
    current_service().store.check_ready()
    return Response(OK, mimetype="application/json")


@blueprint.get("/openapi.yaml")
def openapi() -> Response:
    """Fetch this specification"""
    return Response(shipped("openapi.yaml").read_bytes(), mimetype="application/yaml")


@blueprint.get(f"/client/{NAME}")
def client() -> Response:
    """Fetch the command line in one file, which needs only Python 3.10"""
    headers = {"Content-Disposition": f"attachment; filename={NAME}"}
    return Response(build(), mimetype="application/zip", headers=headers)


@blueprint.get(f"/client/{NAME}.sha256")
def client_checksum() -> Response:
    """Fetch its checksum, as `sha256sum --check` reads it"""
    return Response(checksum_line(), mimetype="text/plain")


def documentation(problem: dict[str, str]) -> dict[str, Any]:
    """These routes' part of the spec. `problem` is the response of a refusal."""
    status = {"application/json": {"schema": {"type": "object"}, "example": {"status": "ok"}}}
    document = {"application/yaml": {"schema": {}, "example": "openapi: 3.1.0"}}
    archive = {"application/zip": {"schema": {}, "example": "#!/usr/bin/env python3"}}
    line = {"text/plain": {"schema": {"type": "string"}, "example": f"{'5e' * 32}  {NAME}"}}
    described = (
        ("/healthz", healthz, status),
        ("/readyz", readyz, status),
        ("/openapi.yaml", openapi, document),
        (f"/client/{NAME}", client, archive),
        (f"/client/{NAME}.sha256", client_checksum, line),
    )
    return {
        path: {
            "get": {
                "summary": handler.__doc__,
                "operationId": handler.__name__,
                "tags": ["health"],
                "security": [],
                "responses": {"200": {"description": "The answer.", "content": content}, "503": problem},
            }
        }
        for path, handler, content in described
    }
