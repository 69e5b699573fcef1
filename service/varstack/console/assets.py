"""The style sheets, the script and the icon. They need no sign-in."""

import hashlib
from functools import cache
from pathlib import Path

from flask import Response, abort, request

_FOLDER = Path(__file__).parent / "static"
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


@cache
def _contents() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in _FOLDER.iterdir() if path.suffix in _MEDIA_TYPES}


@cache
def edition() -> str:
    """A digest of the files, so that an address which has it can be cached for good."""
    return hashlib.sha256(b"".join(data for _, data in sorted(_contents().items()))).hexdigest()[:12]


def asset(name: str) -> Response:
    if name not in _contents():
        abort(404)
    response = Response(_contents()[name], mimetype=_MEDIA_TYPES[Path(name).suffix])
    # During a rollout, another replica may have served the page.
    if request.args.get("v") == edition():
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
    return response
