"""Flash messages, which tell of the write that led to a page. They are signed, so no link can forge one."""

import hmac
from enum import Enum

from flask import request

from varstack.console import cookies
from varstack.console.forms import SAVED
from varstack.operations.access.browser_logins import TOO_MANY_GROUPS


class Flash(Enum):
    """The flash messages. Each takes a revision or a proposal's id."""

    SAVED = "Saved as revision {}."
    DELETED = "Deleted, in revision {}."
    REVOKED = "Revoked, in revision {}."
    PURGED = "Purged for good, in revision {}."
    PROPOSED = "Proposed as {}. Nothing is changed until it is approved."
    APPROVED = "Your approval of proposal {} is recorded. It still needs another."
    APPLIED = "Approved, and applied as revision {}."
    STALE = "Your approval of proposal {} is recorded, but it has just gone stale."
    EXPIRED = "Proposal {} has just expired."
    REJECTED = "Proposal {} is rejected."
    WITHDRAWN = "Proposal {} is withdrawn."
    SESSION_ENDED = "That session has ended."
    GROUPS = f"You may lack some grants. {TOO_MANY_GROUPS}"

    def parameters(self, subject: object, session: str | None = None) -> dict[str, str]:
        """The query that shows it. `session` is for one whose cookie is only now being set."""
        claim = f"{self.name.lower()}.{subject}"
        return {SAVED: f"{claim}.{_signature(claim, session)}"}


def current_notice() -> str | None:
    claim, _, signature = request.args.get(SAVED, "").rpartition(".")
    if request.method != "GET" or not hmac.compare_digest(signature.encode(), _signature(claim).encode()):
        return None
    kind, _, subject = claim.partition(".")
    return Flash[kind.upper()].value.format(subject)


def _signature(claim: str, session: str | None = None) -> str:
    return cookies.proof_of(f"{session or request.cookies.get(cookies.SESSION)} notice {claim}")[:16]
