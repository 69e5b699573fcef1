"""Characters as people see them: the extended grapheme clusters of Unicode 15.0."""

from collections.abc import Sequence

import regex

from varstack.engine.budget import Budget

# Unicode 15.1 began to join Indic consonants across a virama, and `\X` follows it. Terraform's
# tables are older, so a consonant always starts a cluster unless a prefix character leads it.
_CONJUNCT_JOINT = regex.compile(r"(?<=[\p{GCB=Extend}\p{GCB=ZWJ}])(?=\p{InCB=Consonant})")
_CLUSTER = regex.compile(r"\X")
# `\X` counts back through all the flags before it at each flag, so it is given one at a time.
_FLAG_JOINT = regex.compile(r"\p{RI}\p{RI}\K(?=\p{RI})")


def graphemes(text: str) -> list[str]:
    """The clusters of `text`, in order."""
    if _is_simple(text):
        return list(text)
    return [
        cluster
        for stretch in _CONJUNCT_JOINT.splititer(text)
        for piece in _FLAG_JOINT.splititer(stretch)
        for cluster in _CLUSTER.findall(piece)
    ]


def count_graphemes(text: str) -> int:
    if text.isascii():
        return len(text) - text.count("\r\n")
    return len(graphemes(text))


def indexable_graphemes(text: str, budget: Budget) -> Sequence[str]:
    """The clusters, paid for. Where each character is a cluster, that is the text itself."""
    if _is_simple(text):
        return text
    budget.charge_values(len(text))
    return graphemes(text)


def _is_simple(text: str) -> bool:
    return text.isascii() and "\r\n" not in text
