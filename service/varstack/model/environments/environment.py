"""An environment: the owner of sets, and the boundary of trust."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from varstack.model.names import LATEST
from varstack.model.stamps import Stamp


@dataclass(frozen=True, slots=True)
class Policy:
    """`errors` are warning codes that count as errors. `require_explicit` are globs of variables."""

    errors: tuple[str, ...] = ()
    require_explicit: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class EnvironmentSettings:
    description: str = ""
    inherits: tuple[str, ...] = ()
    heirs: tuple[str, ...] = ()
    uses: Mapping[str, str] = field(default_factory=dict)
    policy: Policy = Policy()


@dataclass(frozen=True, slots=True)
class Environment:
    name: str
    settings: EnvironmentSettings
    stamp: Stamp

    def may_fetch(self, module: str) -> bool:
        return not self.settings.uses or module in self.settings.uses

    def version_of(self, module: str) -> str:
        return self.settings.uses.get(module, LATEST)
