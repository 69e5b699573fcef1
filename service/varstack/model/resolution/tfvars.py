"""A resolution as the text of a tfvars file."""

from dataclasses import dataclass, field
from enum import StrEnum
from json.encoder import encode_basestring

from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.inputs import EphemeralMode, Options
from varstack.engine.resolution.report import Resolution, ResolvedVariable
from varstack.engine.syntax.writer import write_tfvars
from varstack.engine.values.json import encode_json


class TfvarsFormat(StrEnum):
    JSON = "json"
    HCL = "hcl"


@dataclass(frozen=True, slots=True)
class Tfvars:
    text: str = field(repr=False)
    has_secrets: bool


class TfvarsWriter:
    """Writes valid resolutions of one module. It keeps text only for the baseline, which has no inputs."""

    def __init__(self, baseline: Resolution, options: Options, earlier: "TfvarsWriter | None" = None) -> None:
        self._baseline = baseline
        self._options = options
        self._members: dict[ResolvedVariable, Tfvars] = {
            variable: member
            for variable in (baseline.variables.values() if earlier else ())
            if earlier and (member := earlier._members.get(variable))
        }
        self._files: dict[tuple[TfvarsFormat, bool], Tfvars] = {}

    def write(self, resolution: Resolution, form: TfvarsFormat, defaults: bool) -> Tfvars:
        if resolution is not self._baseline:
            return self._write(resolution, form, defaults)
        if (form, defaults) not in self._files:
            self._files[form, defaults] = self._write(resolution, form, defaults)
        return self._files[form, defaults]

    def _write(self, resolution: Resolution, form: TfvarsFormat, defaults: bool) -> Tfvars:
        variables = resolution.variables
        given = [variables[name] for name in sorted(variables if defaults else resolution.assigned)]
        if form is TfvarsFormat.HCL:
            values = {
                variable.declaration.name: variable.value for variable in given if self._belongs(variable)
            }
            return Tfvars(write_tfvars(values), any(value.concealed for value in values.values()))
        known = self._members.get
        members = [member for variable in given if (member := known(variable) or self._member(variable))]
        text = ",".join([member.text for member in members])
        return Tfvars(f"{{{text}}}\n", True in [member.has_secrets for member in members])

    def _belongs(self, variable: ResolvedVariable) -> bool:
        return variable.source is not None and is_delivered(variable.declaration, self._options.ephemeral)

    def _member(self, variable: ResolvedVariable) -> Tfvars | None:
        """Its part of a JSON object, if it has one."""
        if not self._belongs(variable):
            return None
        name, value = variable.declaration.name, variable.value
        text = f"{encode_basestring(name)}:{encode_json(value, self._options.limits)}"
        member = Tfvars(text, value.concealed)
        if variable is self._baseline.variables[name]:
            self._members[variable] = member
        return member


def is_delivered(declaration: Declaration, mode: EphemeralMode) -> bool:
    """Whether the answer's tfvars may hold this variable."""
    return mode is EphemeralMode.INCLUDE or declaration.ephemeral == (mode is EphemeralMode.ONLY)
