"""The bodies of an OIDC issuer and of a login."""

from typing import Any

from marshmallow import EXCLUDE, ValidationError, post_load, validates, validates_schema
from marshmallow.fields import Field

from varstack.api.schemas import fields
from varstack.api.schemas.connections import ca_cert, url
from varstack.api.schemas.fields import Echoing, Strict
from varstack.api.schemas.tokens import GrantBody
from varstack.model.access.issuers import (
    DEFAULT_LIFETIME_SECONDS,
    DEFAULT_SCOPES,
    LONGEST_CLAIM,
    PEOPLES_LIFETIME_SECONDS,
    Condition,
    Issuer,
    Rule,
    claim_text,
)
from varstack.model.access.shared_issuers import open_rules
from varstack.providers.oidc import MOST_KEYS, is_tamperproof, public_keys

LONGEST_LIFETIME_SECONDS = 12 * 60 * 60
MOST_GLOBS = 100


def _line(description: str | None = None, **options: Any) -> Field[str]:
    return fields.line(LONGEST_CLAIM, description, **options)


class _Condition(Field[Condition]):
    """A number or a boolean stands for its text."""

    _glob = _line()

    def __init__(self) -> None:
        one = {"type": ["string", "integer", "boolean"]}
        several = {"type": "array", "items": one, "minItems": 1, "maxItems": MOST_GLOBS}
        super().__init__(metadata={"anyOf": [one, several]}, error_messages={"null": "may not be null"})

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Condition:
        if isinstance(value, list) and 1 <= len(value) <= MOST_GLOBS:
            return tuple(map(self._one, value))
        return self._one(value)

    def _one(self, value: object) -> str:
        if (text := claim_text(value)) is None:
            raise ValidationError(f"must be a glob, or a list of 1 to {MOST_GLOBS} globs")
        return self._glob.deserialize(text)


class RuleBody(Strict):
    claims = fields.mapping(
        _line(), _Condition(), "By claim, a glob or a list of globs. Every claim must match.", required=True
    )
    grants = fields.sequence(fields.nested(GrantBody), least=1, most=100, required=True)

    @post_load
    def _rule(self, data: dict[str, Any], **_: Any) -> Rule:
        rule = Rule(**data)
        if rule.admits_anyone:
            raise ValidationError(
                "would let in every token of the issuer. "
                'Add a condition that says whose it must be, such as {"repository_id": "123"}.',
                "claims",
            )
        return rule


class IssuerBody(Echoing):
    issuer = url("The `iss` of its tokens, exactly. It must be https, except on loopback.")
    audience = _line(
        "For jobs: the `aud` that their tokens must have, such as this service's URL.", allow_none=True
    )
    rules = fields.sequence(
        fields.nested(RuleBody), "A login gets the grants of every rule that it meets.", required=True
    )
    ca_cert = ca_cert()
    lifetime_seconds = fields.integer(
        f"How long a login lasts; by default {DEFAULT_LIFETIME_SECONDS}, or {PEOPLES_LIFETIME_SECONDS} "
        f"with a client.",
        1,
        LONGEST_LIFETIME_SECONDS,
    )
    jwks = fields.mapping(
        None, None, "Its public keys, if its discovery document can't be read.", allow_none=True
    )
    client_id = _line("For people: it puts a button on the console's sign-in page.", allow_none=True)
    client_secret = fields.line(
        fields.LONGEST_TEXT, "It is never shown, and stays if left out.", allow_none=True
    )
    scopes = fields.sequence(
        fields.patterned(r"[!#-\[\]-~]+", "is not a scope", LONGEST_CLAIM),
        f"By default {', '.join(DEFAULT_SCOPES)}.",
        most=20,
        allow_none=True,
    )
    label = fields.line(64, "What the button calls it.", allow_none=True)
    warnings = fields.echoed()

    @validates("jwks")
    def _check_keys(self, jwks: dict[str, Any] | None, **_: Any) -> None:
        if jwks is None:
            return
        given, keys = jwks.get("keys"), list(public_keys(jwks.get("keys")))
        if not (keys and isinstance(given, list) and len(keys) == len(given)) or any(
            key.is_private for key in keys
        ):
            raise ValidationError(
                f'must be {{"keys": [...]}} with 1 to {MOST_KEYS} public keys, and nothing private'
            )

    @validates("issuer")
    def _check_scheme(self, issuer: str, **_: Any) -> None:
        if not is_tamperproof(issuer):
            raise ValidationError("must be https, except on loopback. Its keys could be swapped on the way.")

    @validates_schema
    def _check_owners(self, data: dict[str, Any], **_: Any) -> None:
        if faults := open_rules(Issuer(data["issuer"], None, data["rules"])):
            raise ValidationError({"rules": {place: {"claims": [fault]} for place, fault in faults.items()}})

    @post_load
    def _settings(self, data: dict[str, Any], **_: Any) -> dict[str, Any]:
        data.pop("warnings", None)
        return self.own(data)


class LoginBody(Strict):
    # Anyone may send one.
    most_bytes = 64 * 1024

    jwt = fields.string("The job's OIDC token. It is never kept.", required=True)


class DeviceCodeBody(Strict):
    most_bytes = 1024
    may_be_form = True

    class Meta:
        # A client of RFC 8628 also sends grant_type and client_id, which RFC 6749 lets a server ignore.
        unknown = EXCLUDE

    device_code = fields.string("From `POST /auth/device`.", required=True)
