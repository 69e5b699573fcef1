"""A resolution as the text of a tfvars file."""

import json
from dataclasses import dataclass, field
from enum import StrEnum

from varstack.engine.diagnostics import SourceKind
from varstack.engine.resolution.inputs import Options
from varstack.engine.resolution.report import Resolution, ResolvedVariable
from varstack.engine.syntax.writer import write_tfvars
from varstack.engine.values.json import encode_json
from varstack.model.judging import is_delivered


class TfvarsFormat(StrEnum):
    JSON = "json"
    HCL = "hcl"


@dataclass(frozen=True, slots=True)
class Tfvars:
    text: str = field(repr=False)
    has_secrets: bool


class TfvarsWriter:
    """Writes valid resolutions of one module. It keeps text only for the baseline, which has no inputs."""

    def __init__(self, baseline: Resolution, options: Options) -> None:
        self._baseline = baseline
        self._options = options
        self._members: dict[ResolvedVariable, str] = {}
        self._files: dict[tuple[TfvarsFormat, bool], Tfvars] = {}

    def write(self, resolution: Resolution, form: TfvarsFormat, defaults: bool) -> Tfvars:
        if resolution is not self._baseline:
            return self._write(resolution, form, defaults)
        if (form, defaults) not in self._files:
            self._files[form, defaults] = self._write(resolution, form, defaults)
        return self._files[form, defaults]

    def _write(self, resolution: Resolution, form: TfvarsFormat, defaults: bool) -> Tfvars:
        names = sorted(resolution.variables if defaults else resolution.assigned)
        chosen = [
            variable for name in names if self._belongs(variable := resolution.variables[name], defaults)
        ]
        if form is TfvarsFormat.HCL:
            text = write_tfvars({variable.declaration.name: variable.value for variable in chosen})
        else:
            text = f"{{{','.join(map(self._member, chosen))}}}\n"
        return Tfvars(text, any(variable.value.concealed for variable in chosen))

    def _belongs(self, variable: ResolvedVariable, defaults: bool) -> bool:
        source = variable.source
        given = source is not None and (defaults or source.kind is not SourceKind.DEFAULT)
        return given and is_delivered(variable.declaration, self._options.ephemeral)

    def _member(self, variable: ResolvedVariable) -> str:
        if text := self._members.get(variable):
            return text
        name = variable.declaration.name
        text = f"{json.dumps(name, ensure_ascii=False)}:{encode_json(variable.value, self._options.limits)}"
        if variable is self._baseline.variables[name]:
            self._members[variable] = text
        return text
