"""Reading blocks, and gathering what is wrong with them so that all of it is reported at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from varstack.engine.budget import Budget
from varstack.engine.bundle.dialects import Dialect
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity
from varstack.engine.limits import LimitError, Limits
from varstack.engine.module.constants import evaluate_constant
from varstack.engine.module.shapes import Shape
from varstack.engine.suggestions import did_you_mean
from varstack.engine.syntax.json_syntax import Reading, to_expression
from varstack.engine.syntax.names import is_name
from varstack.engine.syntax.source import SourceText
from varstack.engine.syntax.tree import Attribute, Block, Body, Expression
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.mismatch import quote
from varstack.engine.values.types import BOOL, STRING, Type, describe
from varstack.engine.values.value import Value

_LABELS = ("no label", "one label", "two labels")
_MOST_SUGGESTIONS = 50


class Reader:
    """Holds one load's errors, budget and texts. A method that gives None has recorded why."""

    def __init__(self, limits: Limits, dialect: Dialect = Dialect.TERRAFORM) -> None:
        self.dialect = dialect
        self.budget = Budget(limits)
        self.errors: list[Diagnostic] = []
        self.texts: dict[str, SourceText] = {}
        self._suggestions_left = _MOST_SUGGESTIONS

    def refuse(self, code: DiagnosticCode, summary: str, detail: str, where: Range) -> None:
        self.errors.append(Diagnostic(Severity.ERROR, code, summary, detail, range=where))

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Record a DiagnosticError and go on. A passed limit ends the load."""
        try:
            yield
        except LimitError:
            raise
        except DiagnosticError as error:
            self.errors.extend(error.diagnostics)

    @contextmanager
    def about(self, variable: str) -> Iterator[None]:
        """Name the variable in each error that is recorded meanwhile."""
        start = len(self.errors)
        yield
        self.errors[start:] = [replace(error, variable=variable) for error in self.errors[start:]]

    def suggest(self, name: str, candidates: Iterable[str]) -> str:
        """As `did_you_mean`, but only so often: a file of wrong names must not take quadratic time."""
        self._suggestions_left -= 1
        return did_you_mean(name, candidates) if self._suggestions_left >= 0 else ""

    def fit(self, body: Body, shape: Shape, place: str) -> list[Block]:
        """Check the body against its shape, and give its blocks that fit. `place` ends each message."""
        if not shape.open:
            for name, attribute in body.attributes.items():
                if name not in shape.arguments:
                    self._refuse_unexpected("argument", name, shape, place, attribute.name_range)
        if self.dialect is Dialect.OPENTOFU:
            self._refuse_terraforms_own(body, shape)
        for name in shape.required:
            if name not in body.attributes:
                self.refuse(
                    DiagnosticCode.MISSING_ARGUMENT, f'"{name}" is required {place}', "Add it.", body.range
                )
        return [block for block in body.blocks if self._fits(block, shape, place)]

    def _refuse_terraforms_own(self, body: Body, shape: Shape) -> None:
        used = [
            (attribute.name, attribute.name_range, DiagnosticCode.UNEXPECTED_ARGUMENT)
            for attribute in body.attributes.values()
        ]
        used += [(block.type, block.header_range, DiagnosticCode.UNEXPECTED_BLOCK) for block in body.blocks]
        for name, where, code in used:
            if name in shape.terraforms_own:
                detail = "Remove it, or give terraform as the module's dialect."
                self.refuse(code, f'OpenTofu has no "{name}" here', detail, where)

    def _fits(self, block: Block, shape: Shape, place: str) -> bool:
        inner = shape.blocks.get(block.type)
        if inner is None:
            if not shape.open:
                self._refuse_unexpected("block", block.type, shape, place, block.header_range)
            return False
        if len(block.labels) != inner.labels:
            summary = f"each {block.type} block takes {_LABELS[inner.labels]}"
            self.refuse(
                DiagnosticCode.INVALID_BLOCK,
                summary,
                f"This one has {len(block.labels)}.",
                block.header_range,
            )
            return False
        return True

    def _refuse_unexpected(self, kind: str, name: str, shape: Shape, place: str, where: Range) -> None:
        allowed = [*shape.arguments, *shape.blocks]
        if name in allowed:
            advice = f"Write it as `{name} = ...`." if kind == "block" else 'It is a block: remove the "=".'
        else:
            advice = self.suggest(name, allowed) or f"Use one of {', '.join(sorted(allowed))}."
        code = DiagnosticCode.UNEXPECTED_BLOCK if kind == "block" else DiagnosticCode.UNEXPECTED_ARGUMENT
        self.refuse(code, f"the {kind} {quote(name)} is not allowed {place}", advice, where)

    def check_name(self, name: str, where: Range) -> None:
        if not is_name(name):
            detail = "Start it with a letter or _, and go on with letters, digits, _ and -."
            self.refuse(DiagnosticCode.INVALID_NAME, f"{quote(name)} is not a valid name", detail, where)

    def constant(self, expression: Expression) -> Value | None:
        with self.gathering():
            return evaluate_constant(expression, self.budget)
        return None

    def template(self, node: Expression) -> Expression | None:
        """A JSON value with its strings read as templates. None, and no error, if one is not a template."""
        try:
            return to_expression(node, Reading.TEMPLATE, self.budget)
        except LimitError:
            raise
        except DiagnosticError:
            return None

    def flag(self, body: Body, name: str) -> bool | None:
        """The argument as a bool. None also if it is absent."""
        value = self._setting(body.attributes.get(name), BOOL)
        return None if value is None else value.truth

    def text(self, body: Body, name: str) -> str | None:
        """The argument as a string. None also if it is absent."""
        value = self._setting(body.attributes.get(name), STRING)
        return None if value is None else value.text

    def _setting(self, attribute: Attribute | None, type_: Type) -> Value | None:
        if attribute is None or (value := self.constant(attribute.expression)) is None:
            return None
        summary = f"{attribute.name} must be {describe(type_)}, but it is null"
        if not value.is_null:
            try:
                return convert(value, type_, self.budget)
            except ConversionError as error:
                summary = error.mismatches[0].describe(attribute.name)
        self.refuse(
            DiagnosticCode.INVALID_ARGUMENT,
            summary,
            "Change it, or leave it out.",
            attribute.expression.range,
        )
        return None

    def excerpt(self, expression: Expression) -> str:
        """Its text, fit to show: a comment inside may hold bytes that aren't UTF-8."""
        text = self.texts[expression.range.file].excerpt(expression.range)
        return text.encode(errors="surrogateescape").decode(errors="replace")
