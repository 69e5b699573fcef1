"""A trusted OIDC issuer, and the rules that turn its tokens' claims into grants."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from varstack.model.access.grants import Grant

Claims = Mapping[str, object]
Condition = str | tuple[str, ...]

DEFAULT_LIFETIME_SECONDS = 15 * 60
LONGEST_CLAIM = 256

# These tell nothing of who holds a token. Even the audience is the holder's own choice.
_IMPERSONAL = frozenset({"iss", "aud", "exp", "iat", "nbf", "jti"})
# What every token's claim looks like, with a NUL, which no glob holds, for each part that varies.
_SHAPES = {
    "sub": ("repo:\0/\0:\0", "project_path:\0/\0:ref_type:\0:ref:\0"),
    "ref": ("refs/\0/\0",),
}
# Anyone can get a token from these issuers, and choose all its claims but those that name an owner.
OWNER_CLAIMS = {
    "https://token.actions.githubusercontent.com": (
        "repository_id",
        "repository_owner_id",
        "repository",
        "repository_owner",
        "enterprise_id",
        "enterprise",
        "workflow_ref",
        "sub",
    ),
    "https://gitlab.com": ("project_id", "namespace_id", "project_path", "namespace_path", "sub"),
}
_SPELT_OUT_OWNER = re.compile(r"([a-z_]+:)?+[^*?/@:]+([/@:].*)?")
# What the audit trail keeps, and the claims that it comes from: GitHub's name first, then GitLab's.
_AUDITED = {
    "person": ("actor", "user_login"),
    "repository": ("repository", "project_path"),
    "run": ("run_id", "pipeline_id"),
    "commit": ("sha",),
    "ref": ("ref",),
    "subject": ("sub",),
}


@dataclass(frozen=True, slots=True)
class Rule:
    """Every claim named must match its glob, or one of its globs."""

    claims: Mapping[str, Condition]
    grants: tuple[Grant, ...]

    def admits(self, claims: Claims) -> bool:
        return all(
            any(_matches(glob, text) for glob in _globs(condition) for text in _texts(claims.get(name)))
            for name, condition in self.claims.items()
        )

    @property
    def admits_anyone(self) -> bool:
        return all(
            name in _IMPERSONAL or any(_matches_anything(name, glob) for glob in _globs(condition))
            for name, condition in self.claims.items()
        )

    def admits_strangers(self, issuer: str) -> bool:
        """Whether the issuer serves the public, and no condition spells out an owner."""
        owner_claims = OWNER_CLAIMS.get(issuer.rstrip("/"), ())
        return bool(owner_claims) and not any(
            all(_SPELT_OUT_OWNER.fullmatch(glob) for glob in _globs(condition))
            for name, condition in self.claims.items()
            if name in owner_claims
        )


@dataclass(frozen=True, slots=True)
class Issuer:
    issuer: str
    audience: str
    rules: tuple[Rule, ...]
    ca_cert: str | None = None
    lifetime_seconds: int = DEFAULT_LIFETIME_SECONDS

    def grants_for(self, claims: Claims) -> tuple[Grant, ...]:
        """Those of every rule that the claims meet."""
        return tuple(
            dict.fromkeys(grant for rule in self.rules if rule.admits(claims) for grant in rule.grants)
        )


def audited_claims(claims: Claims) -> dict[str, str]:
    """Each is one line, and short, whatever the issuer sent."""
    audited = {}
    for name, origins in _AUDITED.items():
        if texts := [text for origin in origins for text in _texts(claims.get(origin))]:
            audited[name] = "".join(filter(str.isprintable, texts[0][:LONGEST_CLAIM]))
    return audited


def claim_text(claim: object) -> str | None:
    """A string itself, and a number or a boolean as JSON spells it."""
    if isinstance(claim, bool):
        return str(claim).lower()
    return str(claim) if isinstance(claim, str | int | float) else None


def _texts(claim: object) -> list[str]:
    members = claim if isinstance(claim, list) else [claim]
    return [text for text in map(claim_text, members) if text is not None]


def _globs(condition: Condition) -> tuple[str, ...]:
    return (condition,) if isinstance(condition, str) else condition


def _matches(glob: str, text: str) -> bool:
    # A bracket stands for itself, as in `dependabot[bot]`.
    return fnmatchcase(text, glob.replace("[", "[[]"))


def _matches_anything(name: str, glob: str) -> bool:
    spells_nothing = not any(map(str.isalnum, glob))
    return spells_nothing or any(_matches(glob.replace("?", "*"), shape) for shape in _SHAPES.get(name, ()))
