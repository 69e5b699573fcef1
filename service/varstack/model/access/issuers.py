"""A trusted OIDC issuer, and the rules that turn its tokens' claims into grants."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from varstack.model.access.grants import Grant
from varstack.model.names import matches_text

Claims = Mapping[str, object]
Condition = str | tuple[str, ...]

DEFAULT_LIFETIME_SECONDS = 15 * 60
PEOPLES_LIFETIME_SECONDS = 8 * 60 * 60
DEFAULT_SCOPES = ("openid", "profile", "email")
LONGEST_CLAIM = 256

# These tell nothing of who holds a token. Even the audience is the holder's own choice.
_IMPERSONAL = frozenset({"iss", "aud", "exp", "iat", "nbf", "jti"})
# What every token's claim looks like, with a NUL, which no glob holds, for each part that varies.
_SHAPES = {
    "sub": (
        "repo:\0/\0:\0",
        "project_path:\0/\0:ref_type:\0:ref:\0",
        "organization:\0:pipeline:\0:ref:\0:commit:\0:step:\0",
        "organization:\0:project:\0:workspace:\0:run_phase:\0",
    ),
    "ref": ("refs/\0/\0",),
}
# What the audit trail keeps, and the claims that it comes from: GitHub's name first, then others'.
_AUDITED = {
    "person": ("actor", "user_login", "email", "preferred_username"),
    "repository": ("repository", "project_path"),
    "run": ("run_id", "pipeline_id"),
    "commit": ("sha",),
    "ref": ("ref",),
    "subject": ("sub",),
}


@dataclass(frozen=True, slots=True)
class Rule:
    """Grants for the tokens whose claims match. Each claim named must match one of its globs."""

    claims: Mapping[str, Condition]
    grants: tuple[Grant, ...]

    def admits(self, claims: Claims) -> bool:
        return all(
            any(
                matches_text(glob, text) for glob in globs_of(condition) for text in claim_texts(claims, name)
            )
            for name, condition in self.claims.items()
        )

    @property
    def admits_anyone(self) -> bool:
        return all(
            name in _IMPERSONAL or any(_matches_anything(name, glob) for glob in globs_of(condition))
            for name, condition in self.claims.items()
        )


@dataclass(frozen=True, slots=True)
class Issuer:
    """A trusted OIDC issuer. With an `audience` it serves jobs, and with a `client_id` people.

    `jwks` are its keys, where its discovery document can't be read.
    """

    issuer: str
    audience: str | None
    rules: tuple[Rule, ...]
    ca_cert: str | None = None
    lifetime_seconds: int = DEFAULT_LIFETIME_SECONDS
    jwks: Mapping[str, Any] | None = None
    client_id: str | None = None
    client_secret: str | None = field(default=None, repr=False)
    scopes: tuple[str, ...] = DEFAULT_SCOPES
    label: str | None = None

    def grants_for(self, claims: Claims) -> tuple[Grant, ...]:
        """The grants of every rule that the claims meet."""
        return tuple(
            dict.fromkeys(grant for rule in self.rules if rule.admits(claims) for grant in rule.grants)
        )

    def matched(self, claims: Claims) -> dict[str, tuple[str, ...]]:
        """The values that some rule asks for. They get the same grants as all the claims do."""
        values: dict[str, dict[str, None]] = {}
        for rule in self.rules:
            for name, condition in rule.claims.items():
                for text in claim_texts(claims, name):
                    if any(matches_text(glob, text) for glob in globs_of(condition)):
                        values.setdefault(name, {})[text] = None
        return {name: tuple(texts) for name, texts in values.items()}


def audited_claims(claims: Claims) -> dict[str, str]:
    """The claims that the audit keeps, each cut to one short line."""
    audited = {}
    for name, origins in _AUDITED.items():
        if texts := [text for origin in origins for text in claim_texts(claims, origin)]:
            audited[name] = "".join(filter(str.isprintable, texts[0][:LONGEST_CLAIM]))
    return audited


def claim_text(claim: object) -> str | None:
    """A claim as text: a string itself, and a number or a boolean as JSON spells it."""
    if isinstance(claim, bool):
        return str(claim).lower()
    return str(claim) if isinstance(claim, str | int | float) else None


def claim_texts(claims: Claims, name: str) -> list[str]:
    """A claim's values. An address that its issuer calls unverified counts as absent."""
    if name == "email" and claim_text(claims.get("email_verified")) == "false":
        return []
    claim = _nested(claims, name)
    members = claim if isinstance(claim, list | tuple) else [claim]
    return [text for text in map(claim_text, members) if text is not None]


def _nested(claims: Claims, name: str) -> object:
    """A dot leads into an object, but may be part of a name too, as in `kubernetes.io.namespace`."""
    if name in claims:
        return claims[name]
    inner = (
        _nested(member, name[len(key) + 1 :])
        for key, member in claims.items()
        if isinstance(member, Mapping) and name.startswith(f"{key}.")
    )
    return next((value for value in inner if value is not None), None)


def globs_of(condition: Condition) -> tuple[str, ...]:
    return (condition,) if isinstance(condition, str) else condition


def _matches_anything(name: str, glob: str) -> bool:
    spells_nothing = not any(map(str.isalnum, glob))
    return spells_nothing or any(
        matches_text(glob.replace("?", "*"), shape) for shape in _SHAPES.get(name, ())
    )
