"""A loaded root module."""

from collections.abc import Mapping
from dataclasses import dataclass

from varstack.engine.diagnostics import Diagnostic
from varstack.engine.module.declarations import Declaration


@dataclass(frozen=True, slots=True, eq=False)
class Module:
    """Immutable, so threads may share it. `diagnostics` has its lints and warnings, never an error."""

    variables: Mapping[str, Declaration]
    diagnostics: tuple[Diagnostic, ...] = ()
