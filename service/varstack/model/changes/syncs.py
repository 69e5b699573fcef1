"""What is remembered of a repository's last sync, and who may write to the sets that it keeps."""

from dataclasses import dataclass

import msgspec

from varstack.model.refusals import Code, Reason, RefusalError
from varstack.model.sets.variable_set import VariableSet, changed_entries

_MOST_NAMED = 5


class SyncRecord(msgspec.Struct, frozen=True, kw_only=True):
    """`number` counts a repository's syncs from 1. `committed_at` is in seconds since the epoch.

    `environments` has, for each, the fields that the repository set and the modules that it had it use.
    The next sync resets those that it no longer has, and leaves alone what others have set.
    """

    number: int
    commit: str | None = None
    committed_at: int | None = None
    environments: dict[str, dict[str, tuple[str, ...]]] = {}


@dataclass(frozen=True, slots=True)
class SyncWrite:
    managed_by: str
    record: SyncRecord

    def check_follows(self, last: SyncRecord | None) -> None:
        """Of two syncs that were planned after the same one, only the first is saved."""
        if self.record.number != (last.number if last else 0) + 1:
            detail = f"Another sync of {self.managed_by} came first. Nothing was saved."
            raise RefusalError(Code.ETAG_MISMATCH, detail, reason=Reason.COLLISION)


def refuse_if_managed_elsewhere(before: VariableSet, after: VariableSet | None, writer: str | None) -> None:
    """`writer` is the address that the write gives. A secret may be set by anyone."""
    address = before.settings.managed_by
    if address in (None, writer):
        return
    secrets = before.sensitive | (after.sensitive if after else frozenset())
    if plain := [each.variable for each in changed_entries(before, after) if each.variable not in secrets]:
        files = sorted(
            {file for name in plain if name in before.entries and (file := before.entries[name].file)}
        )
        more = f" and {len(plain) - _MOST_NAMED:,} more" if len(plain) > _MOST_NAMED else ""
        detail = (
            f"{before} is kept in {address}, whose next sync would undo this. Change "
            f"{', '.join(plain[:_MOST_NAMED])}{more} there{f', in {files[0]}' if len(files) == 1 else ''}."
        )
        raise RefusalError(
            Code.MANAGED_ELSEWHERE, detail, members={"managed_by": address}, reason=Reason.NEEDS_FORCE
        )
