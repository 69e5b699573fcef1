"""The report of a resolution."""

from collections.abc import Mapping
from copy import copy
from operator import itemgetter

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.resolution.inputs import EphemeralMode, OutputValue
from varstack.engine.resolution.report import Resolution, ResolvedVariable
from varstack.engine.values.marks import Mark
from varstack.engine.values.value import Value
from varstack.model.resolution.resolved_module import ValidationResult
from varstack.model.resolution.tfvars import is_delivered
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView, SourceView, diagnostic_views, source_view
from varstack.operations.views.values import Redactor, Shown, SourcedValue


class KeySource(View, frozen=True):
    """The source of one key of a merged map."""

    path: list[str]
    source: SourceView


class VariableReport(SourcedValue, frozen=True, kw_only=True):
    """A variable's final value. `overridden` has the sources beneath the winner, highest first."""

    type: str
    sensitive: bool
    ephemeral: bool
    overridden: list[SourcedValue]
    keys: list[KeySource] | None = None
    description: str | None = None


class Report(View, frozen=True, kw_only=True):
    """Every variable, local and output. `tfvars` is there with `reveal`, if the answer is valid.

    `references` has the outputs and the undeclared stored names that expressions read, as those spell them.
    """

    valid: bool
    revision: int | None
    environment: str | None
    module: str | None
    version: str | None
    variables: dict[str, VariableReport]
    locals: dict[str, Shown]
    outputs: dict[str, Shown]
    unused: list[str]
    diagnostics: list[DiagnosticView]
    tfvars: Raw | UnsetType = UNSET
    references: dict[str, SourcedValue] | None = None


def report_view(result: ValidationResult, redactor: Redactor, mode: EphemeralMode) -> Report:
    """The parts that come from the result alone. The rest is null."""
    resolution = result.resolution
    return Report(
        valid=result.valid,
        revision=None,
        environment=None,
        module=None,
        version=None,
        variables=_variables(resolution, redactor, mode),
        locals=_previews(resolution.locals, redactor),
        outputs=_previews(resolution.outputs, redactor),
        unused=sorted({assignment.name for assignment in resolution.unused}),
        diagnostics=diagnostic_views(result.diagnostics),
        references=_references(resolution, redactor) or None,
    )


def _variables(resolution: Resolution, redactor: Redactor, mode: EphemeralMode) -> dict[str, VariableReport]:
    discreet = copy(redactor)
    discreet.secrets = False
    return {
        name: _variable(variable, redactor if is_delivered(variable.declaration, mode) else discreet)
        for name, variable in resolution.variables.items()
    }


def _references(resolution: Resolution, redactor: Redactor) -> dict[str, SourcedValue]:
    """A secret among them is never shown. Only what is computed from it is delivered."""
    discreet = copy(redactor)
    discreet.secrets = False
    outputs = {
        output for name in resolution.assigned for output in resolution.variables[name].upstream.outputs
    }
    read: dict[str, ResolvedVariable | OutputValue] = {
        **{f"var.{name}": variable for name, variable in resolution.intermediates.items()},
        **{str(output.name): output for output in outputs},
    }
    return {
        name: SourcedValue(
            **discreet.fields(one.value), source=source_view(one.source) if one.source else None
        )
        for name, one in sorted(read.items(), key=itemgetter(0))
    }


def _variable(variable: ResolvedVariable, redactor: Redactor) -> VariableReport:
    declared, value = variable.declaration, variable.value
    shown = redactor.fields(value, declared.concealed)
    keys = [KeySource(list(path), source_view(source)) for path, source in variable.key_sources.items()]
    return VariableReport(
        **shown,
        source=source_view(variable.source) if variable.source else None,
        type=str(declared.type),
        sensitive=declared.sensitive or (value.concealed and Mark.EPHEMERAL not in value.deep_marks),
        ephemeral=declared.ephemeral,
        overridden=[
            SourcedValue(
                **redactor.fields(lost.value, declared.concealed or value.concealed),
                source=source_view(lost.source),
            )
            for lost in variable.stack[1:]
        ],
        keys=keys if keys and "value" in shown else None,
        description=declared.description,
    )


def _previews(values: Mapping[str, Value], redactor: Redactor) -> dict[str, Shown]:
    previews = {}
    for name, value in values.items():
        shown = redactor.fields(value)
        shown.setdefault("known", value.is_wholly_known)
        previews[name] = Shown(**shown)
    return previews
