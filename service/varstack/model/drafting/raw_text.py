"""Telling a writer that raw text won't be the value that it looks like."""

import re
from collections.abc import Collection, Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.inputs import RawContent
from varstack.engine.values.types import NUMBER, STRING
from varstack.model.drafting.declarations import declarations_of
from varstack.model.drafting.write import DraftWrite
from varstack.model.sets.variable_set import VariableSet

_NOT_TEXT = re.compile(r"\s*(\[.*\]|\{.*\}|true|false|null)\s*", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_REMEDY = "Store it as HCL or JSON (`varstack set --as hcl`), or give the variable a type."


def raw_text_warnings(
    write: DraftWrite, holder: VariableSet, written: Collection[str]
) -> Iterator[Diagnostic]:
    """A secret gets none, which would tell of its shape."""
    texts = {
        name: content.text
        for name in written
        if name not in holder.sensitive and isinstance(content := holder.entries[name].content, RawContent)
        if _NOT_TEXT.fullmatch(content.text) or _NUMBER.fullmatch(content.text)
    }
    for module, declared in declarations_of(write, holder.environment, holder.settings, list(texts)):
        if (name := declared.name) in texts and _misreads(declared, texts[name]):
            del texts[name]
            summary = f'"{name}" stays a string, because {module} gives it no type'
            yield Diagnostic(Severity.WARNING, DiagnosticCode.STAYS_STRING, summary, _REMEDY, name)


def _misreads(declaration: Declaration, text: str) -> bool:
    """Its default tells what it expects. Digits are often meant as text, as in an account's id."""
    expected = declaration.default.type if declaration.default else None
    if declaration.typed or expected == STRING:
        return False
    return expected == NUMBER or bool(_NOT_TEXT.fullmatch(text))
