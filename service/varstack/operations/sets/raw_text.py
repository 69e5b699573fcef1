"""Telling a writer that raw text won't be the value that it looks like."""

import re
from collections.abc import Collection, Iterator, Mapping

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.inputs import RawContent
from varstack.engine.values.types import NUMBER, STRING
from varstack.model.names import LATEST
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.changes.pending import PendingWrite
from varstack.store.state import catalogue

_NOT_TEXT = re.compile(r"\s*(\[.*\]|\{.*\}|true|false|null)\s*", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_REMEDY = "Store it as HCL or JSON (`varstack set --as hcl`), or give the variable a type."


def raw_text_warnings(
    write: PendingWrite, holder: VariableSet, written: Collection[str]
) -> Iterator[Diagnostic]:
    """A secret gets none, which would tell of its shape."""
    texts = {
        name: content.text
        for name in written
        if name not in holder.sensitive and isinstance(content := holder.entries[name].content, RawContent)
        if _NOT_TEXT.fullmatch(content.text) or _NUMBER.fullmatch(content.text)
    }
    for name, module in sorted(_untyped(write, holder, texts).items()):
        summary = f'"{name}" stays a string, because {module} gives it no type'
        yield Diagnostic(Severity.WARNING, DiagnosticCode.STAYS_STRING, summary, _REMEDY, name)


def _untyped(write: PendingWrite, holder: VariableSet, texts: Mapping[str, str]) -> dict[str, str]:
    """By name, a module that the set applies to and that would misread it."""
    draft = write.draft
    found: dict[str, str] = {}
    pins = draft.require_environment(holder.environment).settings.uses
    declaring = {declared.module for declared in catalogue.declaring(write.snapshot, texts)}
    for module in sorted(filter(holder.settings.applies_to, declaring), reverse=True):
        declared = draft.module(draft.require_module_version(module, pins.get(module, LATEST))).variables
        found |= {
            name: module for name in texts.keys() & declared.keys() if _misreads(declared[name], texts[name])
        }
    return found


def _misreads(declaration: Declaration, text: str) -> bool:
    """Its default tells what it expects. Digits are often meant as text, as in an account's id."""
    expected = declaration.default.type if declaration.default else None
    if declaration.typed or expected == STRING:
        return False
    return expected == NUMBER or bool(_NOT_TEXT.fullmatch(text))
