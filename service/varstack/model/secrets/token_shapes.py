"""Recognising well-known tokens and keys by their shape."""

import re

from varstack.engine.resolution.inputs import ExprContent, HclContent, JsonContent, RawContent
from varstack.model.exact_json import dumps

_SHAPES = {
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----",
    "an AWS access key": r"A[KS]IA(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{50}",
    "a GitLab token": r"gl(?:pat|rt|dt)-[\w-]{20}",
    "a Slack token": r"xox[abeprs]-\d[\w-]{15}",
    "a Slack webhook": r"hooks\.slack\.com/services/T\w{8,12}/B\w{8,12}/\w{20}",
    "a Google API key": r"AIza[\w-]{35}",
    "a Stripe key": r"[rs]k_live_[A-Za-z0-9]{20}",
    "a SendGrid key": r"SG\.[\w-]{22}\.[\w-]{43}",
    "a Vault token": r"hv[sb]\.[\w-]{24}",
    "an HCP Terraform token": r"\.atlasv1\.[\w-]{60}",
    "an npm token": r"npm_[A-Za-z0-9]{36}",
    "a DigitalOcean token": r"do[opr]_v1_[0-9a-f]{64}",
    "an Azure storage key": r"AccountKey=[A-Za-z0-9+/]{86}==",
    "a varstack token": r"vst_[\w-]{40}",
}
# Apart, each begins with a literal, which the search finds far sooner than any of a choice.
_PATTERNS = {kind: re.compile(shape, re.ASCII) for kind, shape in _SHAPES.items()}
_SHORTEST = 20


def token_kind(content: object) -> str | None:
    """What kind of token an entry's content holds anywhere in it, such as "a GitHub token"."""
    if isinstance(content, JsonContent):
        text = dumps(content.data)
    elif isinstance(content, HclContent | RawContent | ExprContent):
        text = content.text
    else:
        return None
    if len(text) < _SHORTEST:
        return None
    return next((kind for kind, pattern in _PATTERNS.items() if pattern.search(text)), None)
