"""What a caller may ask of any write, and the refusals for a write that rests on what is no longer so."""

from collections.abc import Sequence
from dataclasses import dataclass

from varstack.model.changes.collisions import Collision
from varstack.model.refusals import Code, Reason, RefusalError

ANY_TAG = "*"
_MOST_TOLD = 5


@dataclass(frozen=True, slots=True)
class WriteOptions:
    """The options of any write. `if_match` has the revisions that the resource may be at, or `*`.

    `based_on` is the revision that the author saw. Only a later change to what the write touches refuses it.
    `managed_by` is the repository whose sets it may change. With `propose`, a write that needs review is
    kept as a proposal; with `emergency` it is saved without.
    `force` accepts new errors, and `override` writes over what a repository keeps. If `override` isn't given,
    `force` does both, or with `force_once` whichever is needed first.
    With `summary`, the answer groups equal effects. With `previewed` it has a preview, and unless that text
    is empty, the write is refused if it is not the preview's digest.
    """

    message: str | None = None
    dry_run: bool = False
    force: bool = False
    if_match: frozenset[str] | None = None
    only_if_new: bool = False
    based_on: int | None = None
    managed_by: str | None = None
    summary: bool = False
    propose: bool = False
    emergency: bool = False
    override: bool | None = None
    force_once: bool = False
    previewed: str | None = None

    @property
    def overrides(self) -> bool:
        """Whether it may write over a value that a repository keeps, without using up its `force`."""
        return self.force and not self.force_once if self.override is None else self.override

    @property
    def is_forced(self) -> bool:
        return self.force or bool(self.override)

    def check_resource(self, revision: int | None) -> None:
        """Check the preconditions. `revision` last changed the resource, or is None if it is new."""
        if self.only_if_new and revision is not None:
            detail = "It exists already, and If-None-Match asked to only create it."
            raise RefusalError(Code.ETAG_MISMATCH, detail, reason=Reason.NAME_TAKEN)
        check_tag(self.if_match, revision)


def check_tag(expected: frozenset[str] | None, revision: int | None) -> None:
    if expected is None or (revision is not None and expected & {ANY_TAG, str(revision)}):
        return
    state = "doesn't exist" if revision is None else f"is now at revision {revision}"
    raise RefusalError(
        Code.ETAG_MISMATCH,
        f"It {state}, which is not what If-Match expected. Read it again, and redo the change.",
    )


def check_revision(expected: int | None, revision: int | None) -> None:
    """As `check_tag`, for one part of a change. An `expected` of 0 says that the part is new."""
    if expected is not None and expected != (revision or 0):
        check_tag(frozenset({str(expected)}), revision)


def collided(collisions: Sequence[Collision], based_on: int) -> RefusalError:
    told = "; ".join(map(str, collisions[:_MOST_TOLD])) or "it was changed"
    more = f"; and {len(collisions) - _MOST_TOLD} more" if len(collisions) > _MOST_TOLD else ""
    detail = f"Since revision {based_on}, {told}{more}. Nothing was saved."
    return RefusalError(
        Code.ETAG_MISMATCH, detail, members={"collisions": collisions}, reason=Reason.COLLISION
    )
