"""Checking a JWT against the keys that its issuer publishes. No message quotes the JWT."""

import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any

import msgspec
from joserfc import jws
from joserfc.errors import ExpiredTokenError, JoseError, SecurityWarning
from joserfc.jwk import Key, import_key
from joserfc.jwt import JWTClaimsRegistry
from urllib3.util import parse_url

from varstack.model.access.issuers import Claims, Issuer
from varstack.model.refusals import Code, RefusalError
from varstack.providers.http import HttpSession, UnreachableError
from varstack.rate_limit import RateLimit
from varstack.scheduler import blocking

_MOST_WAITING = 64

# With a symmetric algorithm, whoever can check a token can forge one.
ALGORITHMS = (
    "RS256",
    "RS384",
    "RS512",
    "PS256",
    "PS384",
    "PS512",
    "ES256",
    "ES384",
    "ES512",
    "Ed25519",
    "EdDSA",
)
CLOCK_SKEW_SECONDS = 30
TIMEOUT_SECONDS = 5
KEYS_FRESH_SECONDS = 5 * 60
KEYS_USABLE_SECONDS = 60 * 60
FETCH_BURST = 5
FETCH_INTERVAL_SECONDS = 1
MOST_KEYS = 100

_REGISTRY = jws.JWSRegistry(algorithms=ALGORITHMS, strict_check_header=False)
# A header may hold a chain of certificates.
_REGISTRY.max_header_length = 32 * 1024
# RFC 9864 prefers the curve's name to "EdDSA", which issuers still send.
warnings.filterwarnings("ignore", "EdDSA is deprecated", SecurityWarning)
_TIMES = JWTClaimsRegistry(leeway=CLOCK_SKEW_SECONDS)
# joserfc lets these out for members of the wrong type.
_MALFORMED = (JoseError, ValueError, TypeError, LookupError, AttributeError, RecursionError)


@dataclass(frozen=True, slots=True)
class Jwt:
    """A parsed JWT. Its claims are not to be believed until `IssuerKeys.verify` has passed it."""

    claims: Claims = field(repr=False)
    signature: jws.CompactSignature = field(repr=False)

    @property
    def key_id(self) -> object:
        return self.signature.headers().get("kid")

    def is_for(self, audience: str | None) -> bool:
        named = self.claims.get("aud")
        return audience is not None and audience in (named if isinstance(named, list) else [named])


def read_jwt(text: str) -> Jwt:
    """Parse a JWT. Refuses one that is malformed, out of date, or not signed with a private key."""
    try:
        signature = jws.extract_compact(text.encode("ascii"), registry=_REGISTRY)
        algorithm = signature.headers()["alg"]
        claims = msgspec.json.decode(signature.payload, type=dict[str, Any])
    except (*_MALFORMED, msgspec.DecodeError):
        raise _rejected("is malformed. Send it whole: three parts joined by dots") from None
    if algorithm not in ALGORITHMS:
        raise _rejected(f"must be signed with one of {', '.join(ALGORITHMS)}")
    _check_times(claims)
    return Jwt(claims, signature)


def _check_times(claims: Claims) -> None:
    try:
        _TIMES.validate_exp(claims.get("exp"))
    except ExpiredTokenError:
        raise _rejected("has expired. Get a new one") from None
    except JoseError:
        raise _rejected('must say when it expires, as a number in "exp"') from None
    try:
        _TIMES.validate_nbf(claims.get("nbf", 0))
        _TIMES.validate_iat(claims.get("iat", 0))
    except JoseError:
        raise _rejected('is not valid yet, by its "nbf" or "iat". Check the clocks') from None


class IssuerKeys:
    """One issuer's keys, fetched when they are old or a JWT names another.

    Anyone can send such a JWT, so fetches are limited. While they are held back the keys are at most
    `FETCH_INTERVAL_SECONDS` old, so a flood of made-up keys doesn't hide a real new one for longer.
    """

    def __init__(self, issuer: Issuer) -> None:
        self._issuer = issuer
        self._keys: Sequence[Key] = ()
        self._failure: tuple[Code, str] | None = None
        self._fetched_at = self._tried_at = float("-inf")
        self._fetches = RateLimit(FETCH_BURST, FETCH_INTERVAL_SECONDS)
        self._fetching = threading.Lock()
        self._discovery: tuple[Mapping[str, object], float] | None = None

    def discovery(self) -> Mapping[str, object]:
        """The discovery document. Anyone can start a sign-in, so it is cached and rate-limited."""
        known = self._discovery
        if known and time.monotonic() - known[1] < KEYS_FRESH_SECONDS:
            return known[0]
        if not self._fetches.take_turn():
            raise RefusalError(Code.ISSUER_UNAVAILABLE, f"The issuer {self._issuer.issuer} is not answering.")
        with talking_to(self._issuer) as session:
            self._discovery = known = discover(session, self._issuer), time.monotonic()
        return known[0]

    def verify(self, jwt: Jwt) -> None:
        if self._age < KEYS_FRESH_SECONDS and self._signed(jwt):
            return
        # Under a known id, a bad signature is no sign of a new key.
        if self._age >= KEYS_FRESH_SECONDS or jwt.key_id is None or not self._candidates(jwt):
            self._refresh()
            if self._age < KEYS_USABLE_SECONDS and self._signed(jwt):
                return
            if failure := self._failure:
                raise RefusalError(*failure)
        raise _rejected("is not signed with any key that its issuer publishes")

    @property
    def _age(self) -> float:
        return time.monotonic() - self._fetched_at

    def _candidates(self, jwt: Jwt) -> list[Key]:
        return [key for key in self._keys if jwt.key_id in (None, key.kid)]

    def _signed(self, jwt: Jwt) -> bool:
        for key in self._candidates(jwt):
            with suppress(*_MALFORMED):
                if jws.validate_compact(jwt.signature, key, registry=_REGISTRY):
                    return True
        return False

    def _refresh(self) -> None:
        """Requests that arrive during a fetch share it."""
        asked_at = time.monotonic()
        with blocking(self, _MOST_WAITING), self._fetching:
            if self._tried_at > asked_at or not self._fetches.take_turn():
                return
            try:
                self._keys = _fetch_keys(self._issuer)
                self._fetched_at, self._failure = time.monotonic(), None
            except RefusalError as refusal:
                self._failure = refusal.code, refusal.detail
            self._tried_at = time.monotonic()


def is_tamperproof(url: str) -> bool:
    """Whether nobody on the way could swap the keys: it is https, or never leaves this machine."""
    try:
        parts = parse_url(url)
        if parts.scheme == "http" and parts.host:
            return parts.host == "localhost" or ip_address(parts.host.strip("[]")).is_loopback
    except ValueError:
        return False
    return parts.scheme == "https" and bool(parts.host)


def discover(session: HttpSession, issuer: Issuer) -> Mapping[str, object]:
    """Its discovery document. Raises UnreachableError."""
    url = f"{issuer.issuer.rstrip('/')}/.well-known/openid-configuration"
    discovery = _document(session, url, "discovery document")
    if discovery.get("issuer") != issuer.issuer:
        raise _rejected(f"can't be checked: the discovery document of {issuer.issuer} names another issuer")
    return discovery


def endpoint(discovery: Mapping[str, object], name: str) -> str:
    url, address = str(discovery["issuer"]), discovery.get(name)
    schemes = ("https", parse_url(url).scheme)
    if not (isinstance(address, str) and is_tamperproof(address) and parse_url(address).scheme in schemes):
        raise _rejected(f'can\'t be checked: the discovery document of {url} has no https "{name}"')
    return address


@contextmanager
def talking_to(issuer: Issuer) -> Iterator[HttpSession]:
    try:
        with (
            blocking(issuer.issuer, _MOST_WAITING),
            HttpSession(TIMEOUT_SECONDS, issuer.ca_cert) as session,
        ):
            yield session
    except UnreachableError as failure:
        raise RefusalError(Code.ISSUER_UNAVAILABLE, f"The issuer {issuer.issuer} {failure}.") from None


def _fetch_keys(issuer: Issuer) -> list[Key]:
    if issuer.jwks:
        return list(public_keys(issuer.jwks.get("keys")))
    with talking_to(issuer) as session:
        address = endpoint(discover(session, issuer), "jwks_uri")
        if keys := list(public_keys(_document(session, address, "keys").get("keys"))):
            return keys
        raise UnreachableError("publishes no usable key")


def _document(session: HttpSession, url: str, what: str) -> Mapping[str, object]:
    reply = session.request("GET", url)
    if reply.status != HTTPStatus.OK or not reply.body:
        raise UnreachableError(f"answered {reply.status}, and not with its {what}")
    return reply.body


def public_keys(published: object) -> Iterator[Key]:
    """The usable keys of a key set. One of an unknown kind doesn't spoil the others."""
    for data in published[:MOST_KEYS] if isinstance(published, list) else ():
        with suppress(*_MALFORMED):
            if data["kty"] != "oct":
                yield import_key(data)


def _rejected(fault: str) -> RefusalError:
    return RefusalError(Code.UNAUTHORIZED, f"The JWT {fault}.")
