"""What a form showed, so that only what its user changed is written, over the revision that they saw."""

import hashlib
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from varstack.console.forms import as_typed

# A form's fields by name, as text.
Fields = Mapping[str, str]


def fingerprint(shown: Fields) -> str:
    """A digest of the fields as shown, for a hidden field.

    The store can't tell later what was shown: a value may be hidden or purged by then.
    """
    return urlencode({name: _digest(_as_sent(text)) for name, text in shown.items() if text})


def edits(shown: str, typed: Fields) -> dict[str, str]:
    """The fields that differ from those whose fingerprint is `shown`."""
    digests = dict(parse_qsl(shown))
    return {name: text for name, text in typed.items() if digests.get(name, "") != (text and _digest(text))}


def _as_sent(text: str) -> str:
    """What comes back of a field that is left alone. HTML can hold neither a NUL nor a CR."""
    return as_typed(text).replace("\0", "\ufffd")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
