"""Warnings about a module that still loads."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.functions.registry import advice_on_dialect, functions_of
from varstack.engine.module.declarations import Declaration
from varstack.engine.module.definitions import expressions_of
from varstack.engine.module.static_module import StaticModule
from varstack.engine.syntax.tree import Call
from varstack.engine.syntax.walking import walk
from varstack.engine.values.types import BOOL, NUMBER

# The name must end in the word: `password_length` and `secret_arn` are about a secret and hold none.
_SECRET_NAME = re.compile(
    r"(password|passwd|passphrase|secret|token|credential|(api|private|secret|secret_?access)_?key)s?(_wo)?$"
)


@dataclass(frozen=True, slots=True)
class _Lint:
    code: DiagnosticCode
    severity: Severity
    applies: Callable[[Declaration], bool]
    finding: str
    advice: str


def _has_secret_default(declaration: Declaration) -> bool:
    default = declaration.default
    # A null or empty default only makes the variable optional.
    return declaration.concealed and default is not None and default.data not in (None, "", (), {})


def _looks_secret(declaration: Declaration) -> bool:
    default = declaration.default
    held = declaration.type if declaration.typed or default is None else default.type
    name = declaration.name.lower().replace("-", "_")
    return not declaration.concealed and held not in (BOOL, NUMBER) and bool(_SECRET_NAME.search(name))


_LINTS = (
    _Lint(
        DiagnosticCode.MISSING_TYPE,
        Severity.INFO,
        lambda declaration: not declaration.typed,
        "has no type",
        "Without one, any value passes, and -var and TF_VAR_ always give a string.",
    ),
    _Lint(
        DiagnosticCode.MISSING_DESCRIPTION,
        Severity.INFO,
        lambda declaration: not declaration.description,
        "has no description",
        "Add one, so that those who set it know what it is for.",
    ),
    _Lint(
        DiagnosticCode.SECRET_DEFAULT,
        Severity.WARNING,
        _has_secret_default,
        "is sensitive or ephemeral, but has a default",
        "Anyone who can read the module's source can read it. Remove the default and supply a value.",
    ),
    _Lint(
        DiagnosticCode.UNMARKED_SECRET,
        Severity.WARNING,
        _looks_secret,
        "is named like a secret, but is neither sensitive nor ephemeral",
        "If it holds one, add `sensitive = true` or `ephemeral = true`.",
    ),
)


def lint(declarations: Iterable[Declaration]) -> list[Diagnostic]:
    return [
        Diagnostic(
            rule.severity,
            rule.code,
            f"{declaration.name} {rule.finding}",
            rule.advice,
            declaration.name,
            range=declaration.range,
        )
        for declaration in declarations
        for rule in _LINTS
        if rule.applies(declaration)
    ]


def unknown_functions(modules: Iterable[StaticModule], dialect: Dialect) -> Iterator[Diagnostic]:
    """The first call of each function that the dialect lacks, which fails only once it is evaluated."""
    seen = set(functions_of(dialect))
    for module in modules:
        suspects = (member.definition for member in module.folder.members.values() if member.functions - seen)
        for call in (
            part for suspect in suspects for whole in expressions_of(suspect) for part in walk(whole)
        ):
            if isinstance(call, Call) and (name := call.name.removeprefix("core::")) not in seen:
                seen.add(name)
                summary, where = f'there is no function named "{name}"', module.place(call.name_range)
                if "::" not in name:
                    code = DiagnosticCode.UNKNOWN_FUNCTION
                    yield Diagnostic(Severity.WARNING, code, summary, advice_on_dialect(name), range=where)
