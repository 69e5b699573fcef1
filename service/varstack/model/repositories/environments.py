"""What a sync does to environments, which repositories share. It changes and removes only what it made."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from varstack.model.changes.environment_write import EnvironmentWrite, merge_patch
from varstack.model.environments.environment import EnvironmentSettings
from varstack.model.names import EVERYTHING, LATEST
from varstack.model.repositories.context import SyncContext, Takeover, listed
from varstack.model.repositories.records import INHERITS, SETTINGS, SUPPLIED, USES

_DEFAULTS: Mapping[str, Any] = msgspec.to_builtins(EnvironmentSettings())


@dataclass(frozen=True, slots=True)
class EnvironmentsPlan:
    """The writes to environments, and what the repository then keeps in each.

    `dropped` are no longer in the files, and `notes` tell what others have set.
    """

    writes: dict[str, EnvironmentWrite] = field(default_factory=dict)
    kept: dict[str, dict[str, tuple[str, ...]]] = field(default_factory=dict)
    dropped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_environments(sync: SyncContext, versions: Mapping[str, str | None]) -> EnvironmentsPlan:
    plan, wanted = EnvironmentsPlan(), sync.files.environments
    had = sync.last.environments if sync.last else {}
    filled = {environment for environment, _ in sync.files.sets}
    stored = sync.state.environments({*wanted, *had})
    for name in [*wanted, *sorted(had.keys() & stored.keys() - wanted.keys())]:
        before = msgspec.to_builtins(stored[name].settings) if name in stored else None
        merge = _Merge(sync, name, before or _DEFAULTS, versions)
        after = merge.of(wanted[name]) if name in wanted else merge.dropped()
        if before is None:
            plan.writes[name] = EnvironmentWrite(merge_patch(_DEFAULTS, after), whole=True)
        elif patch := merge_patch(before, after):
            plan.writes[name] = EnvironmentWrite(patch)
        if name not in wanted:
            plan.dropped.append(name)
            continue
        if name in filled or any(merge.kept.values()):
            plan.kept[name] = merge.kept
        if wanted[name][USES] and (parents := sorted({*after[INHERITS]} - {*merge.kept[INHERITS]})):
            plan.notes.append(f"{name} inherits from {listed(parents)}")
    return plan


class _Merge:
    """One environment's settings, with the repository's part of them replaced by what its files say."""

    def __init__(
        self, sync: SyncContext, name: str, before: Mapping[str, Any], versions: Mapping[str, str | None]
    ) -> None:
        self._sync, self._name, self._before, self._versions = sync, name, before, versions
        self.kept: dict[str, tuple[str, ...]] = {}

    def of(self, given: Mapping[str, Any]) -> dict[str, Any]:
        fields = {key: value for key, value in given.items() if key not in (USES, INHERITS, SUPPLIED)}
        whole = msgspec.to_builtins(EnvironmentWrite(fields, whole=True).settings_over(None))
        stored = {key: value for key, value in self._before.items() if value != _DEFAULTS[key]}
        after = {**_DEFAULTS, **self._merged(SETTINGS, stored, {key: whole[key] for key in fields})}
        pins = self._before[USES]
        wanted = {
            module: version or self._versions.get(module) or pins.get(module, LATEST)
            for module, version in given[USES].items()
        }
        after[USES] = self._merged(USES, pins, wanted)
        after[SUPPLIED] = self._merged(SUPPLIED, self._before[SUPPLIED], given[SUPPLIED])
        after[INHERITS] = self._parents(tuple(given.get(INHERITS, ())))
        if "retired" not in fields:
            after["retired"] = self._retired(after[USES])
        return after

    def dropped(self) -> dict[str, Any]:
        """Its pins go. Its other settings stay, since a review or a policy should not end with a file."""
        after = {
            **self._before,
            **{kind: self._merged(kind, self._before[kind], {}) for kind in (USES, SUPPLIED)},
        }
        own = sorted(self._sync.last.module_names) if self._sync.last else []
        was_open = not (self._before[USES] or self._before["retired"] == EVERYTHING)
        retired = (*self._before["retired"], *own) if was_open else self._retired(after[USES])
        return after | {"retired": tuple(dict.fromkeys(retired))}

    def _retired(self, uses: Mapping[str, str]) -> tuple[str, ...]:
        """With no pins an environment serves any module, which must not follow from losing the last one."""
        if uses or self._before[USES]:
            return () if uses else EVERYTHING
        return tuple(glob for glob in self._before["retired"] if glob not in self._versions)

    def _merged(self, kind: str, stored: Mapping[str, Any], wanted: Mapping[str, Any]) -> dict[str, Any]:
        had, merged, kept = self._had(kind), dict(stored), []
        for key in had - wanted.keys():
            if not self._other_keeper(kind, key):
                merged.pop(key, None)
        for key, value in wanted.items():
            keeper = self._other_keeper(kind, key)
            is_own = key in had or (kind != SETTINGS and bool(self._versions.get(key)))
            differs = key in stored and stored[key] != value
            if differs and key not in self._sync.taken_modules and (keeper or not is_own):
                self._note_takeover(kind, key, keeper)
            if is_own or keeper or differs or key not in stored or self._sync.adopt:
                kept.append(key)
            merged[key] = value
        self.kept[kind] = tuple(sorted(kept))
        return merged

    def _parents(self, wanted: tuple[str, ...]) -> tuple[str, ...]:
        """Others' parents stay where they are, or come first if this repository's own change."""
        gone = {name for name in self._had(INHERITS) - {*wanted} if not self._other_keeper(INHERITS, name)}
        staying = [name for name in self._before[INHERITS] if name not in gone]
        self.kept[INHERITS] = wanted
        if tuple(name for name in staying if name in wanted) == wanted:
            return tuple(staying)
        return (*(name for name in staying if name not in wanted), *wanted)

    def _had(self, kind: str) -> set[str]:
        """A record of 0.1.0 lists `inherits` and `supplied` among the fields, without their parts."""
        had, fields = set(self._sync.had(self._name, kind)), self._sync.had(self._name, SETTINGS)
        if kind == SETTINGS:
            return had - {INHERITS, SUPPLIED}
        if kind not in fields:
            return had
        others_pins = self._before[USES].keys() - {*self._sync.had(self._name, USES)}
        return {*self._before[kind]} - (others_pins if kind == SUPPLIED else set())

    def _other_keeper(self, kind: str, key: str) -> str | None:
        others = self._sync.others
        keepers = [*others.keeping(self._name, kind, key)]
        keepers += others.keeping(self._name, SETTINGS, INHERITS) if kind == INHERITS else ()
        return next(iter(keepers), None)

    def _note_takeover(self, kind: str, key: str, keeper: str | None) -> None:
        what = {SETTINGS: key, USES: f"the pin of {key}", SUPPLIED: f"supplied.{key}"}[kind]
        self._sync.takeovers.append(Takeover(f"{what} in {self._name}", keeper, is_name=False))
        if keeper:
            self._sync.taken_settings[self._name, f"{kind}.{key}"] = keeper
