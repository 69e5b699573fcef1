"""Issuers that serve the public. A stranger can get a token from one, and choose most of its claims."""

import re

from varstack.model.access.issuers import Issuer, globs_of

_HCP_TERRAFORM = (
    "terraform_organization_id",
    "terraform_organization_name",
    "terraform_project_id",
    "terraform_workspace_id",
    "terraform_full_workspace",
    "sub",
)
# The claims that name an owner.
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
    "https://agent.buildkite.com": (
        "organization_id",
        "organization_slug",
        "pipeline_id",
        "cluster_id",
        "sub",
    ),
    "https://app.terraform.io": _HCP_TERRAFORM,
    "https://app.eu.terraform.io": _HCP_TERRAFORM,
    "https://accounts.google.com": ("hd", "sub", "email"),
}
_SPELT_OUT_OWNER = re.compile(r"([a-z_]+:)?+[^*?/@:]+([/@:].*)?")
_SPELT_OUT_ADDRESS = re.compile(r"[^*?]+|.*@(?!gmail\.com$|googlemail\.com$)[^*?@]+", re.IGNORECASE)


def open_rules(issuer: Issuer) -> dict[int, str]:
    """What is wrong with each rule in which no condition spells out an owner, by its index."""
    owner_claims = OWNER_CLAIMS.get(issuer.issuer.rstrip("/"), ())
    fault = (
        f"would let in strangers, since anyone can get a token from {issuer.issuer}. "
        f"Spell out your own name or id in one of: {', '.join(owner_claims)}."
    )
    return {
        index: fault
        for index, rule in enumerate(issuer.rules)
        if owner_claims
        and not any(
            all(
                map(
                    (_SPELT_OUT_ADDRESS if name == "email" else _SPELT_OUT_OWNER).fullmatch,
                    globs_of(condition),
                )
            )
            for name, condition in rule.claims.items()
            if name in owner_claims
        )
    }
