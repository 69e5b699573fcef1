"""Keeping a page small: a large part is folded until its link is followed."""

import hashlib

from flask import g, request

from varstack.console.forms import OPEN

# In bytes of the page, roughly.
_LARGEST_PART = 12_000
_PAGE_ALLOWANCE = 110_000
_ALWAYS_SHOWN = 200


def shows_everything() -> bool:
    """A proposal's page cuts no value short, since an approval is of what was shown."""
    return request.endpoint == "console.proposal"


def fold_key(identity: str, size: int) -> tuple[str, bool]:
    """The key of a part of this size, and whether it is folded. A form's answer folds none."""
    if size <= _ALWAYS_SHOWN or request.method == "POST" or shows_everything():
        return "", False
    key = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:12]
    if key in request.args.getlist(OPEN):
        return key, False
    spent: int = g.get("unfolded", 0) + size
    if size > _LARGEST_PART or spent > _PAGE_ALLOWANCE:
        return key, True
    g.unfolded = spent
    return "", False
