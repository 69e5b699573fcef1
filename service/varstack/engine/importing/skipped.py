"""Warnings about the lines of an environment file that set no Terraform variable."""

import re
from collections.abc import Iterator, Sequence

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.importing.words import PREFIX, OtherSetting
from varstack.engine.syntax.source import SourceText

_NEAR_PREFIX = re.compile(r"tf[_-]?vars?[_.-]?(?=\w)", re.IGNORECASE)
# Anything else before a "=" may be a line of a pasted secret, such as padded base64.
_USUAL_NAME = re.compile(r"[A-Z][A-Z0-9_]{0,39}|[a-z][a-z0-9_]{0,39}")
_MOST_NAMED = 20
_RULE = f"Terraform reads only names that start with {PREFIX}, in capitals."


def skipped_lines(
    source: SourceText, others: Sequence[OtherSetting], sets_nothing: bool
) -> Iterator[Diagnostic]:
    """A warning for each name that nearly starts with `TF_VAR_`, and one for all the rest."""
    near = [other for other in others if _NEAR_PREFIX.match(other.name)][:_MOST_NAMED]
    for setting in near:
        meant = PREFIX + _NEAR_PREFIX.sub("", setting.name, count=1)
        summary = f"the line that sets {setting.name} is skipped"
        yield _warning(source, setting.start, summary, f"{_RULE} Write {meant}.")
    if rest := [other for other in others if other not in near]:
        named = ", ".join(_named(source, other_setting) for other_setting in rest[:_MOST_NAMED])
        more = f" and {len(rest) - _MOST_NAMED:,} more" if len(rest) > _MOST_NAMED else ""
        count = "1 line is" if len(rest) == 1 else f"{len(rest):,} lines are"
        yield _warning(source, rest[0].start, f"{count} skipped: {named}{more}", _RULE)
    elif sets_nothing and not near:
        yield _warning(source, 0, f"the file has no {PREFIX} line", _RULE)


def _named(source: SourceText, setting: OtherSetting) -> str:
    line = f"line {source.range(setting.start, setting.start).line}"
    return f"{setting.name} on {line}" if _USUAL_NAME.fullmatch(setting.name) else line


def _warning(source: SourceText, start: int, summary: str, detail: str) -> Diagnostic:
    where = source.range(start, start)
    return Diagnostic(Severity.WARNING, DiagnosticCode.LINE_SKIPPED, summary, detail, range=where)
