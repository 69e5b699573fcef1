"""A tfvars or environment file, as entries for a set."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from itertools import pairwise

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.expressions import expression_of, is_constant
from varstack.engine.importing.comments import describe
from varstack.engine.importing.decoding import decode_text, is_utf16
from varstack.engine.importing.dotenv import read_dotenv
from varstack.engine.importing.shell import read_shell
from varstack.engine.importing.skipped import skipped_lines
from varstack.engine.importing.words import PREFIX, Found, OtherSetting, Setting
from varstack.engine.limits import Limits
from varstack.engine.module.constants import evaluate_constant
from varstack.engine.resolution.inputs import ExprContent, HclContent, JsonContent, RawContent
from varstack.engine.resolution.tfvars import parse_tfvars, read_tfvars
from varstack.engine.syntax.cost import charge_source
from varstack.engine.syntax.names import is_name
from varstack.engine.syntax.scan_errors import naming_conflicts, stray_character
from varstack.engine.syntax.source import SourceText, duplicate_attribute, syntax_error
from varstack.engine.syntax.writer import write_expression
from varstack.engine.values import numbers
from varstack.engine.values.json import Json, from_json
from varstack.engine.values.types import MAPPING_TYPES, NUMBER
from varstack.engine.values.value import Value

# Readers of JSON refuse much longer numbers.
_LONGEST_JSON_NUMBER = 1000


@dataclass(frozen=True, slots=True)
class Imported:
    """One variable of an imported file. `comment` is what the file says above and beside the assignment."""

    name: str
    content: JsonContent | HclContent | RawContent | ExprContent
    line: int
    comment: str = field(default="", repr=False)


@dataclass(frozen=True, slots=True)
class ImportedFile:
    """An imported file's variables, in the order written. `warnings` name what was skipped."""

    variables: tuple[Imported, ...]
    warnings: tuple[Diagnostic, ...] = ()

    def __iter__(self) -> Iterator[Imported]:
        return iter(self.variables)


def read_import(filename: str, data: bytes, limits: Limits) -> ImportedFile:
    """The file, read as its name's ending says.

    CRLF counts as LF, but a heredoc of a file that Terraform could read keeps it, as it does there.
    Raises DiagnosticError, quoting no value.
    """
    read = next((read for pattern, read in _FORMATS if re.search(pattern, filename.lower())), None)
    if read is None:
        detail = "Give a name that ends in .tfvars, .tfvars.json, .hcl, .env or .sh."
        summary = "the file's name doesn't tell its format"
        raise DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.UNSUPPORTED_FORMAT, summary, detail))
    if len(data) > limits.request_bytes:
        raise limits.exceeded("request_bytes", "the file is too large")
    text = decode_text(filename, data)
    if not filename.lower().endswith((".tfvars", ".hcl")) or is_utf16(data):
        text = text.replace("\r\n", "\n")
    charge_source(text, Budget(limits))
    # A heredoc's closing marker needs the final line break that an editor may have left off.
    source = SourceText(text if text[-1:] in ("", "\n") else f"{text}\n", filename)
    # With CR alone for line endings, one comment would swallow the rest of the file.
    if lone := re.search(r"\r(?!\n)", source.text):
        raise stray_character(source, lone.start())
    with naming_conflicts(source):
        return read(source, limits)


def _read_tfvars(source: SourceText, limits: Limits) -> ImportedFile:
    # Terraform knows JSON only by an ending in lower case.
    filename = re.sub(r"(?i)\.json\Z", ".json", source.filename)
    entries, is_json = read_tfvars(filename, source.text, limits), filename.endswith(".json")
    spans = [source.offsets(entry.range) for entry in entries.values()]
    comments = [""] * len(spans) if is_json else _comments(source, spans)
    variables = []
    for (name, entry), comment in zip(entries.items(), comments, strict=True):
        content = _as_json(entry.value, limits) or HclContent(
            write_expression(entry.value, limits) if is_json else _source_of(entry.value_range, source)
        )
        variables.append(Imported(name, content, entry.range.line, comment))
    return ImportedFile(tuple(variables))


def _read_expressions(source: SourceText, limits: Limits) -> ImportedFile:
    """As a tfvars file, but a value that reads a name or calls a function is kept as an expression."""
    budget = Budget(limits)
    attributes = parse_tfvars(source.filename, source.text, budget)
    comments = _comments(source, [source.offsets(attribute.range) for attribute in attributes.values()])
    variables, errors = [], list[Diagnostic]()
    for (name, attribute), comment in zip(attributes.items(), comments, strict=True):
        syntax, text = attribute.expression, _source_of(attribute.expression.range, source)
        try:
            content: JsonContent | HclContent | ExprContent = ExprContent(text)
            if is_constant(syntax):
                content = _as_json(evaluate_constant(syntax, budget), limits) or HclContent(text)
            else:
                expression_of(syntax).check(budget)
        except DiagnosticError as error:
            errors += (replace(problem, variable=name) for problem in error.diagnostics)
            if budget.is_spent:
                break
        variables.append(Imported(name, content, attribute.range.line, comment))
    if errors:
        raise DiagnosticError(*errors)
    return ImportedFile(tuple(variables))


def _comments(source: SourceText, spans: Sequence[tuple[int, int]]) -> list[str]:
    """The comment of each assignment, given where each starts and ends."""
    text = source.text
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    pieces = [text[start:end].replace("\r\n", "\n") for start, end in pairwise(edges)]
    return [
        describe(pieces[at], pieces[at + 1], pieces[at + 2], not at) for at in range(0, 2 * len(spans), 2)
    ]


def _source_of(where: Range, source: SourceText) -> str:
    text = source.excerpt(where)
    # A heredoc's closing marker needs its line break.
    return f"{text}\n" if "<<" in text else text


def _as_json(value: Value, limits: Limits) -> JsonContent | None:
    """The value as JSON, or None if that would lose the type of a list or a null, or the sign of a zero."""
    try:
        data = _plain(value)
    except _InexactError:
        return None
    return JsonContent(data) if from_json(data, limits) == value else None


class _InexactError(Exception):
    pass


def _plain(value: Value) -> Json:
    if value.is_null:
        return None
    if isinstance(value.type, MAPPING_TYPES):
        return {key: _plain(part) for key, part in value.entries.items()}
    if isinstance(value.data, tuple):
        return [_plain(part) for part in value.elements]
    if value.type is not NUMBER:
        scalar: str | bool = value.data
        return scalar
    text = numbers.to_text(value.number)
    if text in ("-0", "+Inf", "-Inf") or len(text) > _LONGEST_JSON_NUMBER:
        raise _InexactError
    return Decimal(text) if "." in text else int(text)


def _read_environment(
    read: Callable[[SourceText], Iterator[Found]], source: SourceText, limits: Limits
) -> ImportedFile:
    problems: list[Diagnostic] = []
    places: dict[str, Range] = {}
    settings: list[Setting | OtherSetting] = []
    for item in _until_failure(read(source)):
        if len(places) + len(problems) >= limits.set_entries:
            raise limits.exceeded("set_entries", "the file has too many entries")
        if isinstance(item, DiagnosticError):
            problems += item.diagnostics
            continue
        settings.append(item)
        if isinstance(item, OtherSetting):
            continue
        where = source.range(item.start, item.start + len(PREFIX + item.name))
        if not is_name(item.name):
            detail = "A name starts with a letter or _, and goes on with letters, digits, _ and -."
            problems += syntax_error("no variable can have the name after TF_VAR_", detail, where).diagnostics
        elif (first := places.setdefault(item.name, where)) is not where:
            problems.append(duplicate_attribute(item.name, first, where))
    if problems:
        raise DiagnosticError(*problems)
    comments = _comments(source, [(setting.start, setting.end) for setting in settings])
    variables = tuple(
        Imported(setting.name, RawContent(setting.value), places[setting.name].line, comment)
        for setting, comment in zip(settings, comments, strict=True)
        if isinstance(setting, Setting)
    )
    others = [setting for setting in settings if isinstance(setting, OtherSetting)]
    return ImportedFile(variables, tuple(skipped_lines(source, others, sets_nothing=not variables)))


def _until_failure(items: Iterator[Found]) -> Iterator[Found]:
    try:
        yield from items
    except DiagnosticError as error:
        yield error


_FORMATS: tuple[tuple[str, Callable[[SourceText, Limits], ImportedFile]], ...] = (
    (r"\.(?:tfvars|json)\Z", _read_tfvars),
    (r"\.hcl\Z", _read_expressions),
    (r"\.(?:sh|bash|zsh|envrc)\Z", partial(_read_environment, read_shell)),
    (r"\.env(?:\.[^/\\]*)?\Z", partial(_read_environment, read_dotenv)),
)
