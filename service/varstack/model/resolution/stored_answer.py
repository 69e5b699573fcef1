"""The part of an answer that depends on stored data alone."""

from dataclasses import replace
from typing import NamedTuple

from varstack.engine.budget import VALUE_BYTES
from varstack.engine.diagnostics import Source, SourceKind
from varstack.engine.resolution.inputs import OutputValue
from varstack.engine.resolution.report import Resolution, ResolvedVariable
from varstack.model.audit.reads import Origin, Origins
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.model.resolution.tfvars import TfvarsWriter, is_delivered
from varstack.model.sets.entries import Literal

# What is kept of each variable, of each source of its value, and of each node in each instance.
_VARIABLE_BYTES, _SOURCE_BYTES, _CELL_BYTES, _DIAGNOSTIC_BYTES = 330, 450, 420, 1200
_ANSWER_BYTES, _DERIVATION_BYTES, _UPSTREAM_BYTES = 5000, 1200, 50
_PLAIN_ORIGINS = {kind: Origin(kind) for kind in (*SourceKind, "unset")}


class StoredAnswer(NamedTuple):
    """A pair's answer before any request's inputs. `version` is None for an inline module.

    `withheld` are the names for which some set has a reference or a purged value. `outputs` are those that
    the delivered values need.
    """

    revision: int
    version: str | None
    resolved_module: ResolvedModule
    origins: Origins
    withheld: frozenset[str]
    writer: TfvarsWriter
    outputs: frozenset[OutputValue]

    def as_of(self, revision: int, workspace: str | None) -> "StoredAnswer":
        """The same answer for another revision at which it holds, and in the workspace if one is named."""
        resolved = self.resolved_module.in_workspace(workspace) if workspace else self.resolved_module
        return StoredAnswer(revision, self.version, resolved, *self[3:])


def answer_of(
    revision: int, version: str | None, resolved: ResolvedModule, earlier: StoredAnswer | None = None
) -> StoredAnswer:
    """Build the answer, reusing the text that an `earlier` one wrote where it still holds."""
    variables = {**resolved.baseline.variables, **resolved.baseline.intermediates}
    by_variable = {name: _stored_origin(variable) for name, variable in variables.items()}
    # An inline module's names come from the request, so only those that sets supply are kept.
    origins = Origins(
        by_variable if version else {name: origin for name, origin in by_variable.items() if origin.set}
    )
    withheld = frozenset(
        name
        for variable_set in resolved.sets
        for name, entry in variable_set.entries.items()
        if not isinstance(entry.content, Literal) and (name in variables or resolved.stored.scope)
    )
    writer = TfvarsWriter(resolved.baseline, resolved.options, earlier.writer if earlier else None)
    outputs = needed_outputs(resolved, resolved.baseline)
    return StoredAnswer(revision, version, resolved, origins, withheld, writer, outputs)


def needed_outputs(resolved: ResolvedModule, resolution: Resolution) -> frozenset[OutputValue]:
    """The outputs that the values in the tfvars are computed from."""
    variables = resolution.variables
    return frozenset(
        output
        for name in (resolution.assigned if resolved.stored.scope else ())
        if is_delivered(variables[name].declaration, resolved.options.ephemeral)
        for output in variables[name].upstream.outputs
    )


def answer_bytes(resolved: ResolvedModule) -> int:
    """About what its answer keeps alive, with the text of its tfvars, but without the module and the sets."""
    baseline = resolved.baseline
    given = [
        candidate.value
        for name in baseline.assigned
        for candidate in baseline.variables[name].stack
        if candidate.assignment
    ]
    # Text is in the value, in its member of the tfvars, and in the whole file.
    total = sum(_SOURCE_BYTES + 3 * value.size for value in given)
    total += sum(_SOURCE_BYTES + variable.value.size for variable in baseline.intermediates.values())
    if work := baseline.reusable:
        total += sum(
            _DERIVATION_BYTES + _UPSTREAM_BYTES * len(derived.variable.upstream.variables)
            for derived in work.derivations.values()
        )
        cells = [cell for column in work.walked.columns.values() for cell in column.values()]
        made = {id(cell.value.data): cell.value.size for cell in cells}
        # Values share their parts, so their sizes can add up to far more than was ever made.
        total += _CELL_BYTES * len(cells) + min(sum(made.values()), resolved.steps * VALUE_BYTES // 8)
    total += _DIAGNOSTIC_BYTES * len(resolved.result.diagnostics) + 16 * len(baseline.unused)
    return _ANSWER_BYTES + _VARIABLE_BYTES * len(baseline.variables) + total


def origin_of(source: Source | None) -> Origin:
    if source and source.kind is SourceKind.SET:
        return Origin(source.kind, source.environment, source.name)
    return _PLAIN_ORIGINS[source.kind if source else "unset"]


def _stored_origin(variable: ResolvedVariable) -> Origin:
    origin = origin_of(variable.source)
    if variable.contributors < 2:
        return origin
    merged = {candidate.source.environment for candidate in variable.stack[1 : variable.contributors]}
    beneath = sorted(name for name in merged if name and name != origin.environment)
    return replace(origin, beneath=tuple(beneath)) if beneath else origin
