"""The part of an answer that depends on stored data alone."""

from dataclasses import dataclass, replace
from functools import cached_property

from varstack.engine.diagnostics import Source, SourceKind
from varstack.engine.resolution.report import ResolvedVariable
from varstack.model.audit.reads import Origin, Origins
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.model.resolution.tfvars import TfvarsWriter
from varstack.model.sets.entries import Literal


@dataclass(frozen=True)
class StoredAnswer:
    """`version` is None for an inline module."""

    revision: int
    version: str | None
    resolved_module: ResolvedModule

    @cached_property
    def origins(self) -> Origins:
        """An inline module's names come from the request, so only those that sets supply are kept."""
        found = {
            name: _stored_origin(variable)
            for name, variable in self.resolved_module.baseline.variables.items()
        }
        return Origins(
            found if self.version else {name: origin for name, origin in found.items() if origin.set}
        )

    @cached_property
    def withheld(self) -> frozenset[str]:
        """Declared names for which some set has a reference or a purged value."""
        return frozenset(
            name
            for found in self.resolved_module.sets
            for name, entry in found.entries.items()
            if not isinstance(entry.content, Literal) and name in self.resolved_module.module.variables
        )

    @cached_property
    def writer(self) -> TfvarsWriter:
        return TfvarsWriter(self.resolved_module.baseline, self.resolved_module.options)


def origin_of(source: Source | None) -> Origin:
    if source and source.kind is SourceKind.SET:
        return Origin(source.kind, source.environment, source.name)
    return Origin(source.kind if source else "unset")


def _stored_origin(variable: ResolvedVariable) -> Origin:
    origin = origin_of(variable.source)
    merged = {candidate.source.environment for candidate in variable.stack[1 : variable.contributors]}
    beneath = sorted(name for name in merged if name and name != origin.environment)
    return replace(origin, beneath=tuple(beneath)) if beneath else origin
