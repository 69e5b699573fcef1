"""The state of a sync while it is planned, and the rule for taking over what another has made."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from varstack.model.refusals import Code, RefusalError
from varstack.model.repositories.files import RepositoryFiles
from varstack.model.repositories.records import Repositories, SyncRecord
from varstack.model.state import StoredState

_MOST_NAMED = 10


@dataclass(frozen=True, slots=True)
class Takeover:
    """Something that the files would replace. `keeper` is the repository that keeps it, if one does."""

    what: str
    keeper: str | None
    is_name: bool = True


@dataclass(frozen=True, slots=True)
class SyncContext:
    """One sync while it is planned. `files` have the service's names, and `others` lack this repository.

    With `adopt`, it also comes to keep what it finds as the files say. The lists fill as it is planned.
    """

    state: StoredState
    managed_by: str
    files: RepositoryFiles
    last: SyncRecord | None
    others: Repositories
    adopt: bool
    takeovers: list[Takeover] = field(default_factory=list)
    taken_modules: dict[str, str] = field(default_factory=dict)
    taken_settings: dict[tuple[str, str], str] = field(default_factory=dict)

    def had(self, environment: str, kind: str) -> tuple[str, ...]:
        """What the last sync kept there."""
        return self.last.kept(environment, kind) if self.last else ()

    def refuse_takeovers(self, force: bool) -> None:
        """What no repository keeps needs `adopt`. What another keeps needs `force` too."""
        kept = [takeover for takeover in self.takeovers if takeover.keeper]
        if kept and not (self.adopt and force):
            keepers = sorted({takeover.keeper or "" for takeover in kept})
            detail = (
                f"{listed(keepers)} keeps {listed(takeover.what for takeover in kept)}. {self._advice(kept)} "
                "If it has moved to this repository, sync with adopt and force."
            )
            raise RefusalError(Code.MANAGED_ELSEWHERE, detail, members={"managed_by": keepers[0]})
        if self.takeovers and not self.adopt:
            detail = (
                f"The files would take over {listed(takeover.what for takeover in self.takeovers)}, which no "
                f"repository keeps. {self._advice(self.takeovers)} To take it over, sync with adopt, which "
                "removes the plain entries that the files lack."
            )
            raise RefusalError(Code.NOT_ADOPTED, detail)

    def _advice(self, takeovers: list[Takeover]) -> str:
        if not any(takeover.is_name for takeover in takeovers):
            return "Make varstack.toml agree with it, or give this repository an environment of its own."
        if self.last or self.files.prefix:
            return "Give this repository's own another name in varstack.toml."
        return (
            "To keep both, add this line at the top of varstack.toml: "
            f'prefix = "{_suggested_prefix(self.managed_by)}".'
        )


def listed(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_NAMED:,} more" if len(distinct) > _MOST_NAMED else ""
    return ", ".join(distinct[:_MOST_NAMED]) + more


def _suggested_prefix(address: str) -> str:
    name = address.rstrip("/").rpartition("/")[2]
    plain = "".join(letter if letter.isascii() and letter.isalnum() else "-" for letter in name)
    return plain.strip("-")[:30] or "team"
