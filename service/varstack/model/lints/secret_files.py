"""The lint `secret_in_file`."""

from collections.abc import Iterable, Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import HclContent, JsonContent, RawContent
from varstack.model.lints.findings import Finding, Place
from varstack.model.secrets.token_shapes import token_kind
from varstack.model.sets.variable_set import VariableSet

_EMPTY_HCL = frozenset({'""', "null", "[]", "{}"})
_ADVICE = (
    "Anyone who can read the repository has it. Rotate it, and store it with `varstack set --sensitive`."
)


def secrets_in_files(sets: Iterable[VariableSet]) -> Iterator[Finding]:
    for variable_set in sets:
        for assignment in variable_set.assignments if variable_set.sensitive else ():
            name, source = assignment.name, assignment.source
            content = variable_set.entries[name].content
            if name in variable_set.sensitive and source.file and _has_value(content):
                kind = token_kind(content)
                summary = (
                    f"{name} holds what looks like {kind}, in a file in git"
                    if kind
                    else f"{name} is sensitive, but a file in git has its value"
                )
                diagnostic = Diagnostic(
                    Severity.WARNING, DiagnosticCode.SECRET_IN_FILE, summary, _ADVICE, name, source=source
                )
                yield Finding(variable_set.environment, diagnostic, source.file, [Place(source.file, name)])


def _has_value(content: object) -> bool:
    match content:
        case JsonContent(data):
            return data not in (None, "", [], {})
        case HclContent(text):
            return text.strip() not in _EMPTY_HCL
        case RawContent(text):
            return bool(text)
    return False
