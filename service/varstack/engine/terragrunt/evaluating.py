"""Evaluating the expressions of one Terragrunt file, for one unit.

What fails here may work where the pipeline has written more files. So a failure gives an unknown value and
a note. Only a file that can't be parsed and a name that is not declared are errors.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from varstack.engine.budget import Budget
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range
from varstack.engine.evaluation.evaluator import evaluate
from varstack.engine.evaluation.scope import Scope
from varstack.engine.limits import LimitError
from varstack.engine.syntax import tree
from varstack.engine.terragrunt.config import PLACEHOLDER, Input, Inputs, is_mapping, is_sequence
from varstack.engine.terragrunt.files import ConfigFiles
from varstack.engine.terragrunt.functions import Place, functions_for
from varstack.engine.values.conversion import ConversionError, convert
from varstack.engine.values.types import BOOL, STRING
from varstack.engine.values.value import UNKNOWN, Value, object_of

_MOST_ALIASES = 10


@dataclass(slots=True)
class Session:
    """What all the files of one unit share. `passed_over` has the place of each reason for an unknown.

    `origins` has, by the identity of a file's exposed locals or inputs, the object and its entries' places.
    """

    files: ConfigFiles
    budget: Budget
    errors: list[Diagnostic] = field(default_factory=list)
    passed_over: dict[tuple[Range, str], None] = field(default_factory=dict)
    origins: dict[int, tuple[Value, Mapping[str, Input]]] = field(default_factory=dict)

    def object_from(self, entries: Mapping[str, Input]) -> Value:
        value = object_of({name: entry.value for name, entry in entries.items()})
        self.origins[id(value)] = value, entries
        return value


class FileEvaluator:
    """The scope of one file. `names` may be added to until `evaluate_locals` is called."""

    def __init__(self, session: Session, place: Place, read_config: Callable[[str], Value]) -> None:
        self.session, self.files, self.place = session, session.files, place
        self.body = self.files.body(place.file)
        # Outputs come from a state, and the command line may set any feature flag.
        self.names = {"dependency": UNKNOWN, "feature": UNKNOWN}
        self._read_config = read_config
        self._written = {
            name: attribute
            for block in self.blocks("locals")
            for name, attribute in block.body.attributes.items()
        }
        self._locals = _Locals(self._written, self.value)
        self._scope = Scope(
            session.budget, self.names, {"local": self._locals}, own_functions=functions_for(self)
        )
        self._at = self.body.range

    def read_config(self, path: str) -> Value:
        return self._read_config(path)

    def pass_over(self, reason: str, where: Range | None = None) -> None:
        self.session.passed_over[where or self._at, reason] = None

    def blocks(self, kind: str, body: tree.Body | None = None) -> list[tree.Block]:
        return [block for block in (body or self.body).blocks if block.type == kind]

    def evaluate_locals(self) -> Value:
        entries = {
            name: Input(self._locals[name], own.name_range, False) for name, own in self._written.items()
        }
        self.names["local"] = self.session.object_from(entries)
        return self.names["local"]

    def value(self, expression: tree.Expression) -> Value:
        """The value, or an unknown if it fails. Raises LimitError."""
        outer, self._at = self._at, expression.range
        try:
            return evaluate(expression, self._scope).deeply_unmarked()
        except LimitError:
            raise
        except DiagnosticError as failure:
            for error in failure.diagnostics:
                if error.code is DiagnosticCode.INVALID_REFERENCE and error.summary.startswith("local."):
                    self.session.errors.append(error)
                else:
                    # The detail may quote a value.
                    self.pass_over(error.summary, error.range)
            return UNKNOWN
        finally:
            self._at = outer

    def setting(self, body: tree.Body, name: str) -> Value | None:
        """An attribute's value. None if it is left out, or null."""
        value = self.value(body.attributes[name].expression) if name in body.attributes else None
        return None if value is None or value.is_null else value

    def text(self, value: Value | None) -> str | None:
        """The value as a string, if it is known and can be one."""
        try:
            known = (
                value and value.is_known and not value.is_null and convert(value, STRING, self.session.budget)
            )
        except ConversionError:
            return None
        return known.text if known else None

    def texts(self, value: Value | None) -> list[str | None]:
        """A list of strings. None stands for an unknown item, or for all if the list is unknown."""
        return [] if value is None else [*map(self.text, value.elements)] if is_sequence(value) else [None]

    def flag(self, body: tree.Body, name: str, default: bool = False) -> bool | None:
        if (value := self.setting(body, name)) is None:
            return default
        return value.truth if value.is_known and value.type is BOOL else None

    def partial_text(self, expression: tree.Expression) -> str:
        """A template's text, with the PLACEHOLDER for each part that is unknown."""
        expression = self._as_written(expression)
        parts = expression.parts if isinstance(expression, tree.Template) else (expression,)
        texts = (self.text(self.value(part)) for part in parts)
        return "".join(PLACEHOLDER if text is None else text for text in texts)

    def choices(self, expression: tree.Expression) -> Iterator[str]:
        """The known strings among the results of a conditional."""
        if isinstance(written := self._as_written(expression), tree.Conditional):
            for result in (*(result for _, result in written.branches), written.otherwise):
                yield from filter(None, [self.text(self.value(result))])

    def entries(self, expression: tree.Expression, depth: int = _MOST_ALIASES) -> Inputs:
        """An object's entries, each with its place. One unknown part leaves the others known."""
        inputs, written = Inputs(), self._as_written(expression) if depth else None
        match written:
            case tree.ObjectExpression(items=items):
                own: dict[str, Input] = {}
                for item in items:
                    if (name := self.text(self.value(item.key))) is None:
                        inputs, own = Inputs(is_open=True).over(Inputs(own).over(inputs)), {}
                    else:
                        own[name] = Input(self.value(item.value), item.key.range)
                return Inputs(own).over(inputs)
            case tree.Call(name="merge", expand=False, arguments=arguments):
                for argument in arguments:
                    inputs = self.entries(argument, depth - 1).over(inputs)
                return inputs
        value = self.value(expression)
        if id(value) in self.session.origins:
            return Inputs(self.session.origins[id(value)][1])
        if is_mapping(value):
            return Inputs(
                {name: Input(part, expression.range, False) for name, part in value.entries.items()}
            )
        if value.is_known and not value.is_null:
            self.pass_over("this is not a map or an object", expression.range)
        return Inputs(is_open=not value.is_null)

    def _as_written(self, expression: tree.Expression) -> tree.Expression:
        """The expression without its parentheses, or the local that it only names."""
        for _ in range(_MOST_ALIASES):
            match expression:
                case tree.Parenthesized(inner=inner) | tree.TemplateWrap(inner=inner):
                    expression = inner
                case tree.Traversal(
                    source=tree.Variable(name="local"), steps=(tree.GetAttribute(name=name),)
                ) if name in self._written:
                    expression = self._written[name].expression
                case _:
                    break
        return expression


class _Locals(Mapping[str, Value]):
    """A file's locals, each evaluated when it is first read. One that reads itself is unknown."""

    def __init__(
        self, written: Mapping[str, tree.Attribute], value: Callable[[tree.Expression], Value]
    ) -> None:
        self._written, self._value = written, value
        self._values: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._values:
            expression = self._written[name].expression
            self._values[name] = UNKNOWN
            self._values[name] = self._value(expression)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)
