"""Diagnostics, in the API's form, on stderr. On GitHub Actions they become annotations."""

import posixpath
from collections.abc import Iterable

from varstack.cli.output import github
from varstack.cli.output.sources import describe_source
from varstack.cli.output.terminal import Styled, note, printable
from varstack.model.exact_json import Document

_ANNOTATIONS = {"error": "error", "warning": "warning", "info": "notice"}
# The file that a range names when its place is inside a value's own text.
_VALUE_TEXT = "<value>"


def diagnostic(severity: str, code: str, summary: str, detail: str = "") -> Document:
    return {"severity": severity, "code": code, "summary": summary, "detail": detail}


def warn(code: str, summary: str, detail: str = "") -> None:
    show_diagnostics([diagnostic("warning", code, summary, detail)])


def show_diagnostics(diagnostics: Iterable[Document], folder: str = "") -> None:
    """`folder` is where the files that they name lie, from the current folder."""
    spaced = False
    for found in diagnostics:
        lines = explanation(found)
        if github.on_github():
            _annotate(found, lines, folder)
            continue
        if spaced:
            note()
        severity = found["severity"] if found["severity"] in _ANNOTATIONS else "info"
        note(Styled(f"{severity}:", severity), f" {found['summary']} ", Styled(f"({found['code']})", "faint"))
        for line in lines:
            note(f"  {line}")
        spaced = bool(lines)


def explanation(found: Document) -> list[str]:
    source, where, declaration = found.get("source"), found.get("range"), found.get("declaration")
    detail = found.get("advice", found.get("detail")) or ""
    suggestion = f'Did you mean "{found["suggestion"]}"?' if found.get("suggestion") else ""
    lines = []
    scope = [found[key] for key in ("module", "environment") if found.get(key)]
    if scope and not ("/" in scope[0] and scope[0] in found["summary"]):
        lines.append(f"{'for' if found.get('module') else 'in'} {' in '.join(scope)}")
    lines += _inputs(found)
    if source and not found.get("input_sources"):
        lines.append(". ".join(filter(None, [f"from {describe_source(source)}", suggestion])))
    elif suggestion:
        detail = f"{suggestion} {detail}".strip()
    declared = [_declared(declaration)] if declaration else []
    if where and where["file"] == _VALUE_TEXT:
        lines.append(f"at line {where['line']}, column {where['column']} of the value")
    elif where and _place(where) not in "\n".join([*lines, *declared, detail]):
        lines.append(f"at {_place(where)}")
    return lines + declared + [line for line in detail.split("\n") if line.strip()]


def _inputs(found: Document) -> list[str]:
    """The root variables that feed a child's problem: a line for each that is set, and one for the rest."""
    sources = found.get("input_sources") or {}
    given = {name: each for name, each in sources.items() if each["kind"] != "default" or len(sources) == 1}
    lines = [f"fed by var.{name}, from {describe_source(source)}" for name, source in given.items()]
    if others := [f"var.{name}" for name in found.get("inputs") or () if name not in given]:
        lines.append(f"{'and' if lines else 'fed'} by {', '.join(others)}")
    return lines


def _place(where: Document) -> str:
    return f"{where['file']}:{where['line']}"


def _declared(declaration: Document) -> str:
    spelling = f" as {declaration['type']}" if declaration.get("type") else ""
    return f"declared at {_place(declaration['range'])}{spelling}"


def _annotate(found: Document, lines: list[str], folder: str) -> None:
    properties: dict[str, object] = {"title": printable(f"varstack: {found['code']}")}
    # The line that gives a wrong value is the one to mend, not the rule that it breaks.
    sources = [found.get("source") or {}, *(found.get("input_sources") or {}).values()]
    if source := next((each for each in sources if "file" in each and "line" in each), None):
        file = github.workspace_path(printable(posixpath.join(folder, source["file"])))
        properties |= {"file": file, "line": source["line"]}
    elif (where := found.get("range")) and where["file"] != _VALUE_TEXT:
        file = github.workspace_path(printable(posixpath.join(folder, where["file"]) or "."))
        properties |= {"file": file, "line": where["line"], "endLine": where["end_line"]}
        # GitHub drops the columns of a span of several lines.
        if where["line"] == where["end_line"]:
            properties |= {"col": where["column"], "endColumn": where["end_column"]}
    message = printable("\n  ".join([f"{found['summary']} ({found['code']})", *lines]))
    github.send_command(_ANNOTATIONS.get(found["severity"], "notice"), message, properties)
