"""The inputs that a pipeline gave a run: whose values are recorded, and which count as overrides."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from varstack.engine.diagnostics import DiagnosticError, SourceKind, Tier
from varstack.engine.limits import Limits
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.json import encode_json
from varstack.model import exact_json
from varstack.model.names import matches
from varstack.model.repositories.units import is_unit_set

LONGEST_RECORDED_VALUE = 64 * 1024


@dataclass(frozen=True, slots=True)
class RunInput:
    """How the pipeline gave a variable its final value. `value` is that value as JSON, if it was sent."""

    kind: SourceKind
    value: str | None = field(default=None, repr=False)


def recorded_values(
    inputs: Mapping[str, RunInput], variables: Mapping[str, ResolvedVariable], globs: Collection[str]
) -> dict[str, str]:
    """The values that the environment's `record_inputs` asks for. An undeclared name may be a secret."""
    return {
        name: given.value
        for name, given in inputs.items()
        if given.value is not None
        and len(given.value) <= LONGEST_RECORDED_VALUE
        and matches(globs, name)
        and name in variables
        and not (variables[name].declaration.concealed or variables[name].value.concealed)
    }


def without_synced(
    inputs: Mapping[str, RunInput], variables: Mapping[str, ResolvedVariable], limits: Limits
) -> dict[str, RunInput]:
    """The inputs, less those with which Terragrunt gives what a sync has stored for its unit."""
    return {
        name: given
        for name, given in inputs.items()
        if not (name in variables and _is_units(variables[name]))
        or _is_secret(given, variables[name])
        or _differs(given, variables[name], limits)
    }


def dropped_from_unit(inputs: Collection[str], variables: Mapping[str, ResolvedVariable]) -> tuple[str, ...]:
    """The variables that have a unit's synced value, which Terragrunt did not give."""
    return tuple(name for name, stored in variables.items() if _is_units(stored) and name not in inputs)


def overriding_names(
    inputs: Mapping[str, RunInput],
    variables: Mapping[str, ResolvedVariable],
    supplied: Collection[str],
    limits: Limits,
) -> tuple[str, ...]:
    """The inputs without which a plan would differ. `variables` are resolved from the stored values alone."""
    return tuple(
        name
        for name, given in sorted(inputs.items())
        if name in variables and not matches(supplied, name) and _overrides(given, variables[name], limits)
    )


def _overrides(given: RunInput, stored: ResolvedVariable, limits: Limits) -> bool:
    """Whether it beat a stored value, or is a -var that beat a default or a fallback.

    A file or a TF_VAR_ that only beats those is how a pipeline that keeps its own values gives them.
    """
    if stored.declaration.ephemeral or stored.source is None:
        return False
    is_fallback = not stored.is_assigned or stored.source.tier is Tier.FALLBACK
    if _is_units(stored):
        return not _is_secret(given, stored) and _differs(given, stored, limits)
    if is_fallback and given.kind is not SourceKind.VAR:
        return False
    if _is_secret(given, stored):
        # Secrets are never compared. Terraform loads a synced automatic file itself, which overrides nothing.
        return not (given.kind is SourceKind.FILE and stored.source.tier is Tier.AUTOMATIC)
    return _differs(given, stored, limits)


def _is_units(stored: ResolvedVariable) -> bool:
    return stored.source is not None and bool(stored.source.file) and is_unit_set(stored.source.name)


def _is_secret(given: RunInput, stored: ResolvedVariable) -> bool:
    return given.value is None or stored.value.concealed or stored.declaration.concealed


def _differs(given: RunInput, stored: ResolvedVariable, limits: Limits) -> bool:
    try:
        stored_text = encode_json(stored.value, limits)
    except DiagnosticError:
        return True
    return bool(exact_json.read_document(stored_text) != exact_json.read_document(given.value or "null"))
