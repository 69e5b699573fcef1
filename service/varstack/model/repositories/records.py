"""What is remembered of each repository's last sync: its commit, and what it made."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import msgspec

from varstack.model.lints.settings import LintSettings
from varstack.model.refusals import Code, Reason, RefusalError

# The kinds of thing that a repository can keep in an environment: fields, pins, parents, keys of `supplied`.
SETTINGS, USES, INHERITS, SUPPLIED = "settings", "uses", "inherits", "supplied"


class SyncRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A repository's last sync. `number` counts them from 1, and `revision` holds what this one stored.

    `environments` has, for each, what the repository made there. The next sync changes and removes only that.
    `modules` has the version that each module was synced as, or None if it is pushed from elsewhere.
    It is None itself if varstack 0.1.0 made the sync, whose sets apply to all modules.
    `code` has the digest of each module's files in git, which a run reports too. `lint` has what the
    repository silences. `after` has, by `environment/module`, the pairs that are applied first.
    """

    number: int
    revision: int | None = None
    commit: str | None = None
    prefix: str | None = None
    modules: dict[str, str | None] | None = None
    environments: dict[str, dict[str, tuple[str, ...]]] = {}
    code: dict[str, str] = {}
    lint: LintSettings = LintSettings()
    after: dict[str, tuple[str, ...]] = {}

    def kept(self, environment: str, kind: str) -> tuple[str, ...]:
        return self.environments.get(environment, {}).get(kind, ())

    def syncs(self, module: str) -> bool:
        """Whether it sent the module's files. For a record of 0.1.0, any that it pinned counts."""
        return module in self.module_names if self.modules is None else bool(self.modules.get(module))

    @property
    def module_names(self) -> set[str]:
        return {
            *(self.modules or ()),
            *(name for kept in self.environments.values() for name in kept.get(USES, ())),
        }

    def without(self, taken: "SyncRecord", settings: Collection[tuple[str, str]]) -> "SyncRecord":
        """This record, once another repository has taken over its synced modules and these settings."""
        moved = {name for name, version in (taken.modules or {}).items() if version}
        moved &= {name for name, version in self.modules.items() if version} if self.modules else moved
        environments = {
            environment: {
                kind: tuple(
                    name
                    for name in names
                    if not (kind in (USES, SUPPLIED) and name in moved)
                    and (environment, f"{kind}.{name}") not in settings
                )
                for kind, names in kept.items()
            }
            for environment, kept in self.environments.items()
        }
        modules = self.modules and {
            name: version for name, version in self.modules.items() if name not in moved
        }
        return msgspec.structs.replace(self, modules=modules, environments=environments)


@dataclass(frozen=True, slots=True)
class SyncWrite:
    """The record that a sync leaves.

    `taken_from` has the repositories that it takes modules or settings from. A setting is an environment and
    a name such as `settings.policy`.
    """

    managed_by: str
    record: SyncRecord
    taken_from: tuple[str, ...] = ()
    taken_settings: tuple[tuple[str, str], ...] = ()

    def check_follows(self, last: SyncRecord | None) -> None:
        """Refuse a record that doesn't follow the last one, as when two syncs were planned at once."""
        if self.record.number != (last.number if last else 0) + 1:
            detail = f"Another sync of {self.managed_by} came first. Nothing was saved."
            raise RefusalError(Code.ETAG_MISMATCH, detail, reason=Reason.COLLISION)


@dataclass(frozen=True, slots=True)
class Repositories:
    """Every repository's last sync, by its address."""

    records: Mapping[str, SyncRecord]

    def keeping(self, environment: str, kind: str, name: str) -> list[str]:
        """The repositories that keep this pin, field, parent or key of `supplied`."""
        return [address for address, record in self.records.items() if name in record.kept(environment, kind)]

    def syncing(self, module: str) -> str | None:
        """The repository that syncs the module's files."""
        records = self.records.items()
        return next((address for address, record in records if (record.modules or {}).get(module)), None)

    def lint_settings(self, module: str) -> LintSettings:
        """Those of the repository that syncs the module, or else of one that uses it."""
        users = (address for address, record in self.records.items() if module in record.module_names)
        address = self.syncing(module) or next(users, None)
        return self.records[address].lint if address else LintSettings()

    def code(self) -> dict[str, str]:
        """The digest of each synced module's code."""
        return {
            module: digest
            for record in self.records.values()
            for module, digest in record.code.items()
            if (record.modules or {}).get(module)
        }

    def applied_before(self, environment: str, module: str) -> list[tuple[str, str]]:
        """The pairs that a pair waits for, as the repository that syncs its module says."""
        address = self.syncing(module)
        places = self.records[address].after.get(f"{environment}/{module}", ()) if address else ()
        return [(place.partition("/")[0], place.partition("/")[2]) for place in places]

    def but(self, address: str) -> "Repositories":
        return Repositories({other: record for other, record in self.records.items() if other != address})
