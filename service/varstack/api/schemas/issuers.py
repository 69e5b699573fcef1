"""The bodies of an OIDC issuer and of a login."""

from typing import Any

from marshmallow import ValidationError, post_load, validates, validates_schema
from marshmallow.fields import Field

from varstack.api.schemas import fields
from varstack.api.schemas.common import Echoing
from varstack.api.schemas.fields import Strict
from varstack.api.schemas.outside import ca_cert, url
from varstack.api.schemas.tokens import GrantBody
from varstack.model.access.issuers import (
    DEFAULT_LIFETIME_SECONDS,
    LONGEST_CLAIM,
    OWNER_CLAIMS,
    Condition,
    Issuer,
    Rule,
    claim_text,
)
from varstack.providers.oidc import is_tamperproof

LONGEST_LIFETIME_SECONDS = 12 * 60 * 60
MOST_GLOBS = 100


def _line(description: str | None = None, **options: Any) -> Field[str]:
    return fields.patterned(
        r"[^\x00-\x1f\x7f]+", "must be one line of text", LONGEST_CLAIM, description, **options
    )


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
    audience = _line("The `aud` that its tokens must have, such as this service's URL.", required=True)
    rules = fields.sequence(
        fields.nested(RuleBody), "A login gets the grants of every rule that it meets.", required=True
    )
    ca_cert = ca_cert()
    lifetime_seconds = fields.integer(
        f"How long a login lasts; by default {DEFAULT_LIFETIME_SECONDS}.", 1, LONGEST_LIFETIME_SECONDS
    )

    @validates("issuer")
    def _check_scheme(self, issuer: str, **_: Any) -> None:
        if not is_tamperproof(issuer):
            raise ValidationError("must be https, except on loopback. Its keys could be swapped on the way.")

    @validates_schema
    def _check_owners(self, data: dict[str, Any], **_: Any) -> None:
        issuer = data["issuer"]
        if open_rules := [place for place, rule in enumerate(data["rules"]) if rule.admits_strangers(issuer)]:
            message = (
                f"would let in strangers, since anyone can get a token from {issuer}. "
                f"Spell out your own name or id in one of: {', '.join(OWNER_CLAIMS[issuer.rstrip('/')])}."
            )
            raise ValidationError({"rules": {place: {"claims": [message]} for place in open_rules}})

    @post_load
    def _issuer(self, data: dict[str, Any], **_: Any) -> Issuer:
        return Issuer(**self.own(data))


class LoginBody(Strict):
    # Anyone may send one.
    most_bytes = 64 * 1024

    jwt = fields.string("The job's OIDC token. It is never kept.", required=True)
