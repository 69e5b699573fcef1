"""Whether a checkout holds the commit that was synced last."""

from pathlib import Path

from varstack.cli.repository import git
from varstack.cli.repository.git import Commit
from varstack.model.exact_json import Document

SHORT = 12


def why_behind(top: Path, head: Commit | None, last: Document | None) -> str | None:
    """Why a sync from here could undo a newer one, or None if it can't."""
    if not (last and (synced := last.get("commit"))):
        return None
    told = f"the last sync was of commit {synced[:SHORT]}"
    if head is None:
        return f"{told}, and git finds no commit here"
    if synced in (head.id, *head.parents) or git.is_ancestor(top, synced, head.id):
        return None
    if git.is_ancestor(top, head.id, synced):
        return f"{told}, which is newer than {head.id[:SHORT]}"
    if not git.is_shallow(top):
        return f"{told}, which is not in the history of {head.id[:SHORT]}"
    # A shallow clone has no history to ask.
    if head.time > (last.get("committed_at") or 0):
        return None
    return f"{told}, which is no older than {head.id[:SHORT]}"
