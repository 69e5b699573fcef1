"""An error met during evaluation, and the rule for how much of it a message may show."""

from collections.abc import Iterable
from dataclasses import dataclass

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Range, Severity
from varstack.engine.suggestions import did_you_mean

_WITHHELD = "The particulars are withheld, because they could give away a sensitive or ephemeral value."
_LONGEST_PARTICULARS = 600


@dataclass(frozen=True, slots=True)
class Fault:
    """An error met during evaluation.

    `summary` and `advice` hold nothing that comes from a value. `particulars` and `misspelling` may.

    `misspelling` is a name and the names that might have been meant.
    """

    summary: str
    where: Range
    particulars: str = ""
    advice: str = ""
    misspelling: tuple[str, Iterable[str]] | None = None
    code: DiagnosticCode = DiagnosticCode.EVALUATION_FAILED

    def diagnostic(self, *, discreet: bool, suggest: bool) -> Diagnostic:
        summary, sentences = self.summary, [self.advice]
        if self.particulars and discreet:
            sentences.append(_WITHHELD)
        elif self.particulars:
            cut = "…" if len(self.particulars) > _LONGEST_PARTICULARS else ""
            summary = f"{summary}: {self.particulars[:_LONGEST_PARTICULARS]}{cut}"
        if self.misspelling and suggest and not (discreet and self.particulars):
            sentences.insert(0, did_you_mean(*self.misspelling))
        return Diagnostic(
            Severity.ERROR, self.code, summary, " ".join(filter(None, sentences)), range=self.where
        )
