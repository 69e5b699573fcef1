"""Views of values, and the one place that decides whether a value is shown or redacted."""

from dataclasses import dataclass, field
from typing import TypedDict

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import LimitError, Limits
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.json import encode_json
from varstack.engine.values.marks import Mark
from varstack.engine.values.value import Value
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import SourceView, source_view
from varstack.scheduler import pause


class Shown(View, frozen=True, kw_only=True):
    """A value. It has no `value` if it is `redacted`, or if `known` is false: missing, wrong or not read.

    With `too_large`, it is known to the service, but the answer had no room left for it.
    """

    value: Raw | UnsetType = UNSET
    redacted: bool = False
    known: bool | UnsetType = UNSET
    too_large: bool = False


class SourcedValue(Shown, frozen=True, kw_only=True):
    """A value and where it came from. `source` is null for a variable that has no value."""

    source: SourceView | None


class ShownFields(TypedDict, total=False):
    value: Raw
    redacted: bool
    known: bool
    too_large: bool


# An answer's text is held several times over before it is sent.
_COPIES = 4


@dataclass(slots=True)
class AnswerSize:
    """Bounds an answer's size by an evaluation's memory. A value counts each time that it is shown."""

    limits: Limits
    _values: int = 0
    _text: int = 0

    def add_value(self, value: Value) -> None:
        """Count a value before it is written out. Raises LimitError."""
        self._values += value.size
        self.check()

    def add_text(self, text: str) -> None:
        self._text += len(text)

    def check(self) -> None:
        if max(self._values, _COPIES * self._text) > self.limits.evaluation_bytes:
            raise self.limits.exceeded("evaluation_bytes", "the answer's values are too large together")


@dataclass(slots=True)
class Redactor:
    """Shows what isn't concealed, and the secrets that were asked for. Notes if it showed a secret."""

    limits: Limits
    secrets: bool = False
    ephemerals: bool = False
    revealed: bool = False
    size: AnswerSize = field(init=False)

    def __post_init__(self) -> None:
        self.size = AnswerSize(self.limits)

    def fields(self, value: Value, concealed: bool = False) -> ShownFields:
        pause()
        concealed = concealed or value.concealed
        if concealed and not (self.secrets and (self.ephemerals or Mark.EPHEMERAL not in value.deep_marks)):
            return {"redacted": True}
        try:
            self.size.add_value(value)
            text = encode_json(value, self.limits)
        except LimitError:
            return {"known": False, "too_large": True}
        except DiagnosticError:
            return {"known": False}
        self.revealed |= concealed
        self.size.add_text(text)
        return {"value": Raw(text.encode())}

    def sourced(self, variable: ResolvedVariable | None) -> SourcedValue | None:
        if variable is None:
            return None
        if variable.source is None:
            return SourcedValue(known=False, source=None)
        shown = self.fields(variable.value, variable.declaration.concealed)
        return SourcedValue(**shown, source=source_view(variable.source))
