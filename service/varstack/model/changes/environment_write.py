"""How a write changes an environment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from varstack.model.environments.environment import Environment, EnvironmentSettings

# A PUT that leaves one of these out resets it. It keeps every other field, as docs/api.md promises.
RESET_BY_PUT = ("description", "inherits", "heirs", "uses", "policy")


@dataclass(frozen=True, slots=True)
class EnvironmentWrite:
    """A write to an environment. `settings` has only the fields given, and None resets one.

    With `whole` it is a PUT, which makes the environment if need be. Otherwise it is a JSON merge patch.
    """

    settings: Mapping[str, Any] = field(default_factory=dict)
    whole: bool = False
    expected_revision: int | None = None

    def settings_over(self, before: Environment | None) -> EnvironmentSettings:
        stored = msgspec.to_builtins(before.settings) if before else {}
        if self.whole:
            stored = {
                name: value for name, value in stored.items() if name not in (*RESET_BY_PUT, *self.settings)
            }
        return msgspec.convert(_patched(stored, self.settings), EnvironmentSettings)


def merge_patch(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON merge patch that turns the old settings into the new ones."""
    patch = {name: new.get(name) for name in {**old, **new} if old.get(name) != new.get(name)}
    return {
        name: merge_patch(old[name], value)
        if isinstance(value, Mapping) and isinstance(old.get(name), Mapping)
        else value
        for name, value in patch.items()
    }


def _patched(stored: object, patch: object) -> object:
    if not isinstance(patch, Mapping):
        return patch
    kept = stored if isinstance(stored, Mapping) else {}
    merged = {**kept, **{name: _patched(kept.get(name), value) for name, value in patch.items()}}
    return {name: value for name, value in merged.items() if value is not None}
