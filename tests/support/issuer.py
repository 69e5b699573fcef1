"""An OIDC issuer on loopback, which signs whatever a test asks for."""

import json
import secrets
import time
from urllib.parse import parse_qsl

from joserfc import jwt
from joserfc.jwk import ECKey

from tests.support.loopback import LoopbackServer, QuietHandler

AUDIENCE = "varstack"
DISCOVERY = "/.well-known/openid-configuration"
KEYS = "/keys"
GITHUB_CLAIMS = {
    "sub": "repo:acme/infra:ref:refs/heads/main",
    "repository": "acme/infra",
    "repository_id": "74",
    "ref": "refs/heads/main",
    "actor": "release-bot",
    "run_id": "9001",
    "sha": "c0ffee" * 6 + "0123",
}


def new_key():
    return ECKey.generate_key("P-256", {"kid": secrets.token_hex(8)})


class Issuer(LoopbackServer):
    """It publishes `keys` and signs with the last. `requests` has the paths asked for.

    `documents` replace its own by path, and None there answers 500. `tls` is a server's SSL context.
    """

    def __init__(self, tls=None):
        self.keys = [new_key()]
        self.requests = []
        self.documents = {}
        self.posted = []
        super().__init__(_Handler, tls)

    def claims(self, **changes):
        """Those of a GitHub Actions job. A change to None leaves that claim out."""
        now = int(time.time())
        usual = {"iss": self.url, "aud": AUDIENCE, "iat": now, "nbf": now, "exp": now + 300, **GITHUB_CLAIMS}
        return {name: value for name, value in (usual | changes).items() if value is not None}

    def jwt(self, key=None, algorithm="ES256", **changes):
        key = key or self.keys[-1]
        header = {"alg": algorithm} | ({"kid": key.kid} if key.kid else {})
        return jwt.encode(header, self.claims(**changes), key, algorithms=[algorithm])

    def settings(self, *grants, claims=None, **changes):
        """The body of `PUT /issuers/{name}`. By default it makes the usual job a resolver."""
        rule = {"claims": claims or {"repository": "acme/infra"}, "grants": grants or [{"role": "resolver"}]}
        return {"issuer": self.url, "audience": AUDIENCE, "rules": [rule], **changes}

    def document(self, path):
        own = {
            DISCOVERY: {"issuer": self.url, "jwks_uri": self.url + KEYS}
            | {f"{name}_endpoint": f"{self.url}/{name}" for name in ("authorization", "token", "userinfo")},
            KEYS: {"keys": [key.as_dict(private=False) for key in self.keys]},
        }
        return (own | self.documents).get(path)


class _Handler(QuietHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.owner.posted.append((dict(parse_qsl(form)), self.headers))
        self.do_GET()

    def do_GET(self):
        self.server.owner.requests.append(self.path)
        document = self.server.owner.document(self.path)
        body = json.dumps(document).encode()
        self.send_response(500 if document is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
