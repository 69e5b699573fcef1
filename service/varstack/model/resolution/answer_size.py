"""Bounding one answer, whose values may each be small enough and yet huge together."""

from dataclasses import dataclass

from varstack.engine.limits import Limits
from varstack.engine.values.value import Value

# An answer's text is held several times over before it is sent.
_COPIES = 4


@dataclass(slots=True)
class AnswerSize:
    """An answer may take as much memory as an evaluation. A value counts each time that it is shown."""

    limits: Limits
    _values: int = 0
    _text: int = 0

    def add_value(self, value: Value) -> None:
        """Before it is written out. Raises LimitError."""
        self._values += value.size
        self.check()

    def add_text(self, text: str) -> None:
        self._text += len(text)

    def check(self) -> None:
        if max(self._values, _COPIES * self._text) > self.limits.evaluation_bytes:
            raise self.limits.exceeded("evaluation_bytes", "the answer's values are too large together")
