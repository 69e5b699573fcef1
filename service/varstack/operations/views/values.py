"""Values, and the one place that decides whether a value is shown."""

from dataclasses import dataclass
from typing import TypedDict

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.json import encode_json
from varstack.engine.values.marks import Mark
from varstack.engine.values.value import Value
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import SourceView, source_view


class Shown(View, frozen=True, kw_only=True):
    """A value. It has no `value` if it is `redacted`, or if `known` is false: missing, wrong or not read."""

    value: Raw | UnsetType = UNSET
    redacted: bool = False
    known: bool | UnsetType = UNSET


class SourcedValue(Shown, frozen=True, kw_only=True):
    """A value and where it came from. `source` is null for a variable that has no value."""

    source: SourceView | None


class ShownFields(TypedDict, total=False):
    value: Raw
    redacted: bool
    known: bool


@dataclass(slots=True)
class Discloser:
    """Shows what isn't concealed, and the secrets that were asked for. Notes if it showed a secret."""

    limits: Limits
    secrets: bool = False
    ephemerals: bool = False
    revealed: bool = False

    def fields(self, value: Value, concealed: bool = False) -> ShownFields:
        concealed = concealed or value.concealed
        if concealed and not (self.secrets and (self.ephemerals or Mark.EPHEMERAL not in value.deep_marks)):
            return {"redacted": True}
        try:
            shown = Raw(encode_json(value, self.limits).encode())
        except DiagnosticError:
            return {"known": False}
        self.revealed |= concealed
        return {"value": shown}

    def sourced(self, variable: ResolvedVariable | None) -> SourcedValue | None:
        if variable is None:
            return None
        if variable.source is None:
            return SourcedValue(known=False, source=None)
        shown = self.fields(variable.value, variable.declaration.concealed)
        return SourcedValue(**shown, source=source_view(variable.source))
