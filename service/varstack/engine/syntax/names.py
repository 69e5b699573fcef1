"""What HCL takes for a name."""

import regex

# The four left out became name characters long after the Unicode version that HCL follows.
_NAME = regex.compile(r"[\p{ID_Start}_][[\p{ID_Continue}\-]--[\u200c\u200d\u30fb\uff65]]*", regex.VERSION1)


def name_length(text: str) -> int:
    """How many of the text's first characters make a name."""
    match = _NAME.match(text)
    return match.end() if match else 0


def is_name(text: str) -> bool:
    """Whether the text can stand without quotes as the name of an attribute or a variable."""
    return 0 < name_length(text) == len(text)
