"""Characters as people see them: the extended grapheme clusters of Unicode 15.0."""

from collections.abc import Sequence

import regex

from varstack.engine.budget import Budget

# Not `\X`, which follows a later Unicode in joining Indic consonants. Terraform also departs from the
# standard: it ends a Hangul L LV early, and lets a joiner tie a pictograph to Hangul or a flag.
_CLUSTER = regex.compile(
    r"""
      \r\n | [\r\n\p{GCB=Control}]
    | \p{GCB=Prepend}*+
      (?: (?: \p{GCB=L}++ (?: (?:\p{GCB=LV}?\p{GCB=V}++ | \p{GCB=LVT}) \p{GCB=T}*+ | \p{GCB=LV} )?
            | [\p{GCB=LV}\p{GCB=V}] \p{GCB=V}*+ \p{GCB=T}*+
            | [\p{GCB=LVT}\p{GCB=T}] \p{GCB=T}*+
            | \p{RI}{1,2}
            | \p{Extended_Pictographic} )
          (?: \u200d\p{Extended_Pictographic} | [\u200d\p{GCB=Extend}\p{GCB=SpacingMark}] )*+
        | [^\r\n\p{GCB=Control}] [\u200d\p{GCB=Extend}\p{GCB=SpacingMark}]*+ )
    | \p{GCB=Prepend}++
    """,
    regex.VERBOSE,
)


def graphemes(text: str) -> list[str]:
    """The clusters of `text`, in order."""
    return list(text) if _is_simple(text) else _CLUSTER.findall(text)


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
