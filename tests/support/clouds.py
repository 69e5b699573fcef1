"""Stand-ins on loopback for Azure Key Vault and Google Secret Manager, built from their REST references."""

import base64
import json
import re
import secrets
from urllib.parse import parse_qs, urlsplit

import google_crc32c
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.loopback import LoopbackServer, QuietHandler

ALLOW = [{"environments": ["prod"], "paths": ["prod-"]}]
APPLICATION = {"tenant_id": "tenant", "client_id": "application", "client_secret": "azure+dummy~secret"}


class Cloud(LoopbackServer):
    """`secrets` has each name's versions, oldest first. `script` has replies to give first."""

    def __init__(self, handler, tls=None):
        super().__init__(handler, tls)
        self.secrets, self.disabled, self.script, self.requests = {}, set(), [], []


class _Handler(QuietHandler):
    def reply(self, status, body, headers=None):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def is_scripted(self):
        cloud = self.server.owner
        cloud.requests.append(self.path)
        if cloud.script:
            step = cloud.script.pop(0) if len(cloud.script) > 1 else cloud.script[0]
            if step is not None:
                step() if callable(step) else self.reply(*step)
                return True
        return False

    @property
    def bearer(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")


class Azure(Cloud):
    """Both the vault and Entra. `tokens` are those that it still takes."""

    def __init__(self, tls):
        super().__init__(_AzureHandler, tls)
        self.tokens = set()
        # The SDK asks only for a resource whose host is a parent of the vault's.
        self.resource = self.url.replace("127.", "")

    def store(self, **settings):
        place = {"url": self.url, "authority_url": self.url}
        return {"kind": "azure-key-vault", **place, "auth": APPLICATION, "allow": ALLOW, **settings}

    @staticmethod
    def version(number):
        return f"{number:032x}"


class _AzureHandler(_Handler):
    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form["client_secret"] != [APPLICATION["client_secret"]]:
            return self.reply(401, {"error": "invalid_client", "error_description": "AADSTS7000215"})
        self.server.owner.tokens.add(token := secrets.token_hex(8))
        return self.reply(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3599})

    def do_GET(self):
        azure, path = self.server.owner, urlsplit(self.path).path
        tenant = f"{azure.url}/tenant"
        if path.endswith("/openid-configuration"):
            endpoints = {
                f"{name}_endpoint": f"{tenant}/oauth2/v2.0/{name}" for name in ("authorization", "token")
            }
            return self.reply(200, {"issuer": f"{tenant}/v2.0", **endpoints})
        if self.bearer not in azure.tokens:
            challenge = {"WWW-Authenticate": f'Bearer authorization="{tenant}", resource="{azure.resource}"'}
            return self.reply(401, {"error": {"code": "Unauthorized", "message": "AKV10000"}}, challenge)
        if self.is_scripted():
            return None
        name, version = re.fullmatch("/secrets/([^/]+)/?(.*)", path).groups()
        versions = azure.secrets.get(name.lower(), [])
        number = int(version, 16) if version else len(versions)
        if not 0 < number <= len(versions):
            return self.reply(404, {"error": {"code": "SecretNotFound", "message": "not found"}})
        if name in azure.disabled:
            error = {"code": "Forbidden", "message": "disabled", "innererror": {"code": "SecretDisabled"}}
            return self.reply(403, {"error": error})
        address = f"{azure.url}/secrets/{name}/{azure.version(number)}"
        return self.reply(
            200, {"value": versions[number - 1], "id": address, "attributes": {"enabled": True}}
        )


class Google(Cloud):
    """It takes a token that its own service account has signed, or `own_token`."""

    own_token = "token-of-the-service"

    def __init__(self):
        super().__init__(_GoogleHandler)
        self.key = rsa.generate_private_key(65537, 2048)
        self.aliases, self.destroyed = {}, set()

    def key_file(self):
        pem = self.key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        account = {"type": "service_account", "client_email": "varstack@acme.iam.example.com"}
        return json.dumps(
            {**account, "private_key": pem.decode(), "token_uri": f"{self.url}/token"}, indent=2
        )

    def store(self, **settings):
        place = {"project": "acme", "endpoint_url": self.url}
        auth = {"service_account_key": self.key_file()}
        return {"kind": "gcp-secret-manager", **place, "auth": auth, "allow": ALLOW, **settings}

    @staticmethod
    def version(number):
        return number


class _GoogleHandler(_Handler):
    def refuse(self, status, code, message=""):
        self.reply(status, {"error": {"code": status, "message": message, "status": code}})

    def do_GET(self):
        google = self.server.owner
        try:
            if self.bearer != google.own_token:
                jwt.decode(self.bearer, google.key.public_key(), ["RS256"])
        except jwt.PyJWTError:
            return self.refuse(401, "UNAUTHENTICATED")
        if self.is_scripted():
            return None
        pattern = "/v1/(projects/acme(?:/locations/[^/]+)?/secrets/([^/]+))/versions/([^/]+):access"
        secret, name, version = re.fullmatch(pattern, urlsplit(self.path).path).groups()
        versions = google.secrets.get(name, [])
        number = (
            int(version) if version.isdigit() else {"latest": len(versions), **google.aliases}.get(version, 0)
        )
        if not 0 < number <= len(versions):
            return self.refuse(404, "NOT_FOUND")
        if name in google.disabled | google.destroyed:
            state = "DISABLED" if name in google.disabled else "DESTROYED"
            return self.refuse(400, "FAILED_PRECONDITION", f"Secret Version [{secret}] is in {state} state.")
        data = versions[number - 1].encode(errors="surrogateescape")
        payload = {"data": base64.b64encode(data).decode(), "dataCrc32c": str(google_crc32c.value(data))}
        return self.reply(200, {"name": f"{secret}/versions/{number}", "payload": payload})
