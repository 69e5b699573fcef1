"""An environment: the owner of sets, and the boundary of trust."""

from dataclasses import dataclass
from datetime import datetime

import msgspec

from varstack.model.names import LATEST, matches
from varstack.model.stamps import Stamp


@dataclass(frozen=True, slots=True)
class Policy:
    """Stricter rules: warning codes that count as `errors`, and globs of variables that may not default."""

    errors: tuple[str, ...] = ()
    require_explicit: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Review:
    """How many people must approve a write that touches it. `exempt` are globs of actors."""

    approvals: int = 1
    exempt: tuple[str, ...] = ()


class EnvironmentSettings(msgspec.Struct, frozen=True, kw_only=True):
    """An environment's settings. Storage, the audit, PUT, PATCH and the view take their fields from here."""

    description: str = ""
    inherits: tuple[str, ...] = ()
    heirs: tuple[str, ...] = ()
    uses: dict[str, str] = {}
    policy: Policy = Policy()
    workspace: str | None = None
    supplied: dict[str, tuple[str, ...]] = {}
    expires_at: datetime | None = None
    advisory: bool = False
    review: Review | None = None
    retired: tuple[str, ...] = ()
    record_inputs: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Environment:
    name: str
    settings: EnvironmentSettings
    stamp: Stamp

    def may_fetch(self, module: str) -> bool:
        """Whether it serves the module. With no pins it serves any that a sync has not retired."""
        uses = self.settings.uses
        return module in uses if uses else not matches(self.settings.retired, module)

    def version_of(self, module: str) -> str:
        return self.settings.uses.get(module, LATEST)
