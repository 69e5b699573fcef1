"""Warnings for a writer: a name that nothing declares, raw text that misleads, a value that doesn't win."""

import re
from collections.abc import Collection, Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.module.declarations import Declaration
from varstack.engine.resolution.inputs import RawContent
from varstack.engine.values.types import NUMBER, STRING
from varstack.model.drafting.declarations import declarations_of
from varstack.model.drafting.write import DraftWrite
from varstack.model.names import covers
from varstack.model.resolution.never_declared import never_declared, undeclared_in
from varstack.model.sets.layering import layers
from varstack.model.sets.variable_set import VariableSet
from varstack.model.state import State


def warn_of_never_declared(write: DraftWrite) -> None:
    """Warn of written names that no module declares, unless the set applies to no module yet."""
    draft = write.draft
    written = {
        after: [
            assignment
            for assignment in after.assignments
            if after.entries[assignment.name].stamp == draft.stamp
        ]
        for after in draft.changed_sets.values()
        if after
    }
    draft.modules_declaring(
        {assignment.name for assignments in written.values() for assignment in assignments}
    )
    declared: dict[str, set[str]] | None = None
    for after, assignments in written.items():
        if not undeclared_in(draft, after, [assignment.name for assignment in assignments]):
            continue
        if declared is None:
            declared = write.catalogue.latest_variables()
            declared |= {name: set(upload.module.variables) for name, upload in draft.uploads.items()}
        if modules := [module for module in declared if after.settings.applies_to(module)]:
            names = sorted({name for module in modules for name in declared[module]})
            write.warnings += never_declared(draft, [after], assignments, names)


_NOT_TEXT = re.compile(r"\s*(\[.*\]|\{.*\}|true|false|null)\s*", re.DOTALL)
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_REMEDY = "Store it as HCL or JSON (`varstack set --as hcl`), or give the variable a type."


def raw_text_warnings(
    write: DraftWrite, holder: VariableSet, written: Collection[str]
) -> Iterator[Diagnostic]:
    """Warn of raw text that won't be the value it looks like. For a secret, that would tell its shape."""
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


def shadowed(state: State, environment: str, set_name: str, written: Collection[str]) -> Iterator[Diagnostic]:
    """A warning for each name that a higher set beats, in the set's own environment."""
    ordered = layers(state, environment)
    own = state.require_set(environment, set_name)
    used = [
        module
        for module in state.require_environment(environment).settings.uses
        if own.settings.applies_to(module)
    ]
    higher = [
        variable_set
        for variable_set in reversed(ordered[ordered.index(own) + 1 :])
        if _competes(variable_set, own, used)
    ]
    for assignment in own.assignments:
        name = assignment.name
        winner = next(
            (
                variable_set
                for variable_set in higher
                if name in variable_set.entries and not variable_set.entries[name].builds_on_lower
            ),
            None,
        )
        if name in written and winner:
            summary = f'"{name}" is stored in {own}, but the {winner.settings.tier} set {winner} wins over it'
            detail = f"Change the value in {winner}, or remove it there."
            if end := winner.entries[name].expires_at:
                detail = f"That value is temporary, and ends at {end:%Y-%m-%dT%H:%M:%SZ}."
            yield Diagnostic(
                Severity.WARNING, DiagnosticCode.SHADOWED, summary, detail, name, source=assignment.source
            )


def _competes(rival: VariableSet, own: VariableSet, used: list[str]) -> bool:
    if used:
        return rival.settings.applies_to_any(used)
    return covers(rival.settings.module_globs, own.settings.module_globs)
