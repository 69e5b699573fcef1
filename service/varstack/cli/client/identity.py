"""The OIDC token with which a CI job signs in when it has no VARSTACK_TOKEN."""

import os
from urllib.parse import urlencode

from varstack.cli.client.messages import Request, split_url
from varstack.cli.client.transport import Transport
from varstack.cli.failures import CommandError
from varstack.cli.output import github
from varstack.model import exact_json


def job_identity(audience: str, transport: Transport) -> str:
    """VARSTACK_ID_TOKEN, or else the token that GitHub Actions gives the job."""
    if jwt := os.environ.get("VARSTACK_ID_TOKEN", "").strip():
        return jwt
    address = os.environ.get("ACTIONS_ID_TOKEN_REQUEST_URL")
    if address and os.environ.get("ACTIONS_ID_TOKEN_REQUEST_TOKEN"):
        return _github_token(address, audience, transport)
    if github.on_github():
        detail = "Give the job `permissions: id-token: write`, so that it can sign in by itself."
    elif os.environ.get("GITLAB_CI"):
        detail = (
            "Give the job an `id_tokens:` entry named VARSTACK_ID_TOKEN, so that it can sign in by itself."
        )
    else:
        detail = "Run `varstack login`, or have an admin make you one with `varstack token create`."
    raise CommandError("missing_setting", "VARSTACK_TOKEN is not set", detail)


def bearer(token: str, origin: str) -> dict[str, str]:
    """The header for a token. `origin` names it if it can't be one."""
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise CommandError(
            "invalid_setting", f"{origin} holds characters that no token has", "Copy it again."
        )
    return {"Authorization": f"Bearer {token}"}


def _github_token(address: str, audience: str, transport: Transport) -> str:
    url = split_url(address, "ACTIONS_ID_TOKEN_REQUEST_URL")
    url = url._replace(query="&".join(filter(None, [url.query, urlencode({"audience": audience})])))
    headers = bearer(os.environ["ACTIONS_ID_TOKEN_REQUEST_TOKEN"], "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    # VARSTACK_CA_CERT vouches for varstack, not for GitHub.
    response = transport._replace(ca_cert=None).send(Request("GET", url, headers))
    try:
        jwt = exact_json.read_document(response.body)["value"]
    except (ValueError, TypeError, KeyError):
        jwt = None
    if response.status != 200 or not isinstance(jwt, str):
        summary = f"GitHub gave the job no OIDC token: it answered {response.status}"
        raise CommandError("sign_in_failed", summary, "The job needs `permissions: id-token: write`.")
    github.mask(jwt)
    return jwt
