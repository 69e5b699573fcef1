"""Our side of OpenID Connect's authorization code flow, with PKCE. No message quotes a code or a token."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from urllib.parse import quote_plus

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc.errors import JoseError

from varstack.model.access.issuers import Claims, Issuer, claim_texts
from varstack.model.refusals import Code, RefusalError
from varstack.providers.http import HttpSession, UnreachableError
from varstack.providers.oidc import CLOCK_SKEW_SECONDS, IssuerKeys, Jwt, endpoint, read_jwt, talking_to

_REFUSALS = {
    "invalid_client": "It doesn't know this client_id and client_secret. Tell an admin.",
    # Keycloak answers so to a wrong secret.
    "unauthorized_client": "It refused the client_secret, or this client's flow. Tell an admin.",
    "invalid_grant": "The code is too old, or was used already. Sign in again.",
}


@dataclass(frozen=True, slots=True)
class Flow:
    """One browser's way to the issuer and back."""

    redirect_uri: str
    state: str = field(repr=False)
    nonce: str = field(repr=False)
    verifier: str = field(repr=False)


def authorization_url(issuer: Issuer, keys: IssuerKeys, flow: Flow) -> str:
    address: str = prepare_grant_uri(
        endpoint(keys.discovery(), "authorization_endpoint"),
        str(issuer.client_id),
        "code",
        redirect_uri=flow.redirect_uri,
        scope=list(dict.fromkeys(("openid", *issuer.scopes))),
        state=flow.state,
        nonce=flow.nonce,
        code_challenge=create_s256_code_challenge(flow.verifier),
        code_challenge_method="S256",
    )
    return address


def redeem(issuer: Issuer, keys: IssuerKeys, flow: Flow, code: str) -> Claims:
    """The verified claims of the person to whom the code was given."""
    discovery = keys.discovery()
    with talking_to(issuer) as session:
        tokens = _tokens(session, issuer, discovery, flow, code)
    jwt = read_jwt(str(tokens["id_token"]))
    keys.verify(jwt)
    _check_id_token(issuer, jwt, flow)
    wanted = {name for rule in issuer.rules for name in rule.claims}
    wanted |= {"email_verified"} if "email" in wanted else set()
    lacking = {name for name in (*wanted, "email") if not claim_texts(jwt.claims, name)}
    if not (lacking and "userinfo_endpoint" in discovery):
        return jwt.claims
    try:
        more = _user_info(issuer, discovery, str(tokens.get("access_token")), jwt)
    except RefusalError as refusal:
        # A session with fewer grants than its person has would last for hours.
        if lacking & wanted:
            raise RefusalError(refusal.code, f"{refusal.detail} Try again.") from None
        more = {}
    if "email" in more and more["email"] != jwt.claims.get("email", more["email"]):
        more = {**more, "email_verified": False}
    return {**more, **jwt.claims}


def _tokens(
    session: HttpSession, issuer: Issuer, discovery: Mapping[str, object], flow: Flow, code: str
) -> Mapping[str, object]:
    methods = discovery.get("token_endpoint_auth_methods_supported")
    by_post = isinstance(methods, list) and "client_secret_basic" not in methods
    credentials = (str(issuer.client_id), issuer.client_secret or "")
    # RFC 6749, 2.3.1: they are form-encoded before they go in a Basic header, which Authlib leaves out.
    client = (
        ClientAuth(*credentials, "client_secret_post")
        if by_post
        else ClientAuth(*map(quote_plus, credentials))
    )
    url, headers, body = client.prepare(
        "POST",
        endpoint(discovery, "token_endpoint"),
        {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"},
        prepare_token_request(
            "authorization_code", "", flow.redirect_uri, code=code, code_verifier=flow.verifier
        ),
    )
    reply = session.request("POST", url, headers, content=body.encode())
    if reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
        raise UnreachableError(f"answered {reply.status}")
    if reply.status != HTTPStatus.OK or "id_token" not in reply.body:
        cause = _REFUSALS.get(str(reply.body.get("error")), f"It answered {reply.status}.")
        raise RefusalError(Code.UNAUTHORIZED, f"The provider gave no ID token. {cause}")
    return reply.body


def _check_id_token(issuer: Issuer, jwt: Jwt, flow: Flow) -> None:
    # Authlib would take "azp" in its place.
    if not jwt.is_for(issuer.client_id):
        raise RefusalError(Code.UNAUTHORIZED, "The provider's ID token is for another audience.")
    try:
        CodeIDToken(
            dict(jwt.claims),
            jwt.signature.headers(),
            {"iss": {"essential": True, "value": issuer.issuer}, "sub": {"essential": True}},
            {"nonce": flow.nonce, "client_id": issuer.client_id},
        ).validate(leeway=CLOCK_SKEW_SECONDS)
    except JoseError as failure:
        detail = f"The provider's ID token is not for this sign-in: {failure.description}."
        raise RefusalError(Code.UNAUTHORIZED, detail) from None


def _user_info(issuer: Issuer, discovery: Mapping[str, object], access_token: str, jwt: Jwt) -> Claims:
    """The claims that some providers keep out of the ID token, as Okta does groups and `email_verified`.

    It is empty if the provider won't ever give them, and raises RefusalError if it can't just now.
    """
    with suppress(ValueError), talking_to(issuer) as session:
        headers = {"Authorization": f"Bearer {access_token}"}
        reply = session.request("GET", endpoint(discovery, "userinfo_endpoint"), headers)
        if reply.status == HTTPStatus.TOO_MANY_REQUESTS or reply.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise UnreachableError(f"answered {reply.status} when asked who you are")
        if reply.status == HTTPStatus.OK and reply.body.get("sub") == jwt.claims["sub"]:
            return reply.body
    return {}
