"""Diagnostics, in the API's form, on stderr. On GitHub Actions they become annotations."""

import posixpath
from collections.abc import Iterable

from varstack.cli.api_types import DeclaredAs, DiagnosticView, Range, Severity, SourceView
from varstack.cli.output import github
from varstack.cli.output.sources import describe_source
from varstack.cli.output.terminal import Styled, note, printable

_ANNOTATIONS = {"error": "error", "warning": "warning", "info": "notice"}
# The file that a range names when its place is inside a value's own text.
_VALUE_TEXT = "<value>"


def make_diagnostic(severity: Severity, code: str, summary: str, detail: str = "") -> DiagnosticView:
    return {"severity": severity, "code": code, "summary": summary, "detail": detail}


def warn(code: str, summary: str, detail: str = "") -> None:
    show_diagnostics([make_diagnostic("warning", code, summary, detail)])


def show_diagnostics(diagnostics: Iterable[DiagnosticView], folder: str = "") -> None:
    """Print the diagnostics. `folder` is the one that their files' paths start from."""
    spaced = False
    for diagnostic in diagnostics:
        lines = explanation(diagnostic)
        if github.on_github():
            _annotate(diagnostic, lines, folder)
            continue
        if spaced:
            note()
        severity = diagnostic["severity"] if diagnostic["severity"] in _ANNOTATIONS else "info"
        note(
            Styled(f"{severity}:", severity),
            f" {diagnostic['summary']} ",
            Styled(f"({diagnostic['code']})", "faint"),
        )
        for line in lines:
            note(f"  {line}")
        spaced = bool(lines)


def sources_of(diagnostic: DiagnosticView) -> list[SourceView]:
    """The source of the value that it is about, and those of the root variables that feed it."""
    own = [diagnostic["source"]] if "source" in diagnostic else []
    return [*own, *diagnostic.get("input_sources", {}).values()]


def explanation(diagnostic: DiagnosticView) -> list[str]:
    source, where, declaration = (
        diagnostic.get("source"),
        diagnostic.get("range"),
        diagnostic.get("declaration"),
    )
    detail = diagnostic.get("advice", diagnostic.get("detail")) or ""
    suggestion = f'Did you mean "{diagnostic["suggestion"]}"?' if diagnostic.get("suggestion") else ""
    lines = []
    scope = [diagnostic[key] for key in ("module", "environment") if diagnostic.get(key)]
    if scope and not ("/" in scope[0] and scope[0] in diagnostic["summary"]):
        lines.append(f"{'for' if diagnostic.get('module') else 'in'} {' in '.join(scope)}")
    lines += _inputs(diagnostic)
    if source and not diagnostic.get("input_sources"):
        lines.append(". ".join(filter(None, [f"from {describe_source(source)}", suggestion])))
    elif suggestion:
        detail = f"{suggestion} {detail}".strip()
    declared = [_declared(declaration)] if declaration else []
    if where and where["file"] == _VALUE_TEXT:
        lines.append(f"at line {where['line']}, column {where['column']} of the value")
    elif where and _place(where) not in "\n".join([*lines, *declared, detail]):
        lines.append(f"at {_place(where)}")
    return lines + declared + [line for line in detail.split("\n") if line.strip()]


def _inputs(diagnostic: DiagnosticView) -> list[str]:
    """The root variables that feed a child's problem: a line for each that is set, and one for the rest."""
    sources = diagnostic.get("input_sources") or {}
    given = {
        name: source for name, source in sources.items() if source["kind"] != "default" or len(sources) == 1
    }
    lines = [f"fed by var.{name}, from {describe_source(source)}" for name, source in given.items()]
    if others := [f"var.{name}" for name in diagnostic.get("inputs") or () if name not in given]:
        lines.append(f"{'and' if lines else 'fed'} by {', '.join(others)}")
    return lines


def _place(where: Range) -> str:
    return f"{where['file']}:{where['line']}"


def _declared(declaration: DeclaredAs) -> str:
    spelling = f" as {declaration['type']}" if declaration.get("type") else ""
    return f"declared at {_place(declaration['range'])}{spelling}"


def _annotate(diagnostic: DiagnosticView, lines: list[str], folder: str) -> None:
    properties: dict[str, object] = {"title": printable(f"varstack: {diagnostic['code']}")}
    # The line that gives a wrong value is the one to mend, not the rule that it breaks.
    if source := next(
        (source for source in sources_of(diagnostic) if "file" in source and "line" in source), None
    ):
        file = github.workspace_path(printable(posixpath.join(folder, source["file"])))
        properties |= {"file": file, "line": source["line"]}
    elif (where := diagnostic.get("range")) and not where["file"].startswith("<"):
        file = github.workspace_path(printable(posixpath.join(folder, where["file"]) or "."))
        properties |= {"file": file, "line": where["line"], "endLine": where["end_line"]}
        # GitHub drops the columns of a span of several lines.
        if where["line"] == where["end_line"]:
            properties |= {"col": where["column"], "endColumn": where["end_column"]}
    message = printable("\n  ".join([f"{diagnostic['summary']} ({diagnostic['code']})", *lines]))
    github.send_command(_ANNOTATIONS.get(diagnostic["severity"], "notice"), message, properties)
