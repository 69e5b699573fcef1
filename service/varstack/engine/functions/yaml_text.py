"""`yamlencode` and `yamldecode`. libyaml reads and writes the syntax, and gives no meaning to it."""

from collections import Counter
from collections.abc import Iterator

import yaml

from varstack.engine.budget import VALUE_BYTES, Budget
from varstack.engine.functions.signature import Function, FunctionError, FunctionTable, Invocation, Parameter
from varstack.engine.functions.textual import excerpt, require_room
from varstack.engine.functions.yaml_dialect import DisguisedYaml
from varstack.engine.functions.yaml_scalars import TAG_PREFIX, resolve_scalar
from varstack.engine.limits import LimitError
from varstack.engine.values import numbers
from varstack.engine.values.conversion import convert
from varstack.engine.values.types import BOOL, DYNAMIC, MAPPING_TYPES, NUMBER, STRING, ObjectType
from varstack.engine.values.value import Value, object_of, string, tuple_of, unknown

_STEPS_PER_EVENT = 12
_BYTES_PER_STEP = 8
_INDENT = 2
_LONGEST_ESCAPE = len("\\x00")
_BREAK_THEN_END = ("\n...\n", "\u2028...\n", "\u2029...\n")


class _Reader:
    """Builds one document's value from the parser's events."""

    def __init__(self, text: str, budget: Budget) -> None:
        self._source = DisguisedYaml(text)
        self._open_brackets = 0
        self._events: Iterator[yaml.Event] = yaml.parse(self._source.text, yaml.CSafeLoader)
        self._budget = budget
        self._anchors: dict[str | None, Value] = {}
        self._unfinished: Counter[str | None] = Counter()
        self.line = 1

    def document(self) -> Value:
        self._next()
        if not isinstance(start := self._next(), yaml.DocumentStartEvent):
            raise FunctionError("there is no document")
        if start.version not in (None, (1, 1)):
            raise FunctionError("the only %YAML directive that Terraform accepts is 1.1")
        value = self._node(self._next(), 1)
        self._next()
        if not isinstance(self._next(), yaml.StreamEndEvent):
            raise FunctionError("a second document starts, and only one is allowed")
        return value

    def _next(self) -> yaml.Event:
        self._budget.charge_values(1)
        self._budget.charge_steps(_STEPS_PER_EVENT)
        event = next(self._events)
        if event.start_mark is not None:
            self.line = event.start_mark.line + 1
        return event

    def _until(self, end: type[yaml.Event]) -> Iterator[yaml.Event]:
        while not isinstance(event := self._next(), end):
            yield event

    def _node(self, event: yaml.Event, depth: int) -> Value:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event.anchor)
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.CollectionStartEvent):
            self._unfinished[event.anchor] += 1
            self._open_brackets += bool(event.flow_style)
            value = self._budget.admit(self._collection(event, depth))
            self._open_brackets -= bool(event.flow_style)
            self._unfinished[event.anchor] -= 1
        else:
            raise FunctionError("a value is missing")
        self._anchors[event.anchor] = value
        return value

    def _alias(self, anchor: str | None) -> Value:
        if self._unfinished[anchor] or anchor not in self._anchors:
            raise FunctionError(f"the alias {excerpt(anchor or '')} needs an anchor that ends before it")
        return self._anchors[anchor]

    def _scalar(self, event: yaml.ScalarEvent) -> Value:
        text = self._source.scalar(event.value, event.style, in_brackets=self._open_brackets > 0)
        value = resolve_scalar(text, event.tag, quoted=event.style in ("'", '"'))
        # Terraform resolves a block scalar as it does a plain one, and then makes a string of it again.
        return convert(value, STRING, self._budget) if event.style and event.tag is None else value

    def _collection(self, event: yaml.CollectionStartEvent, depth: int) -> Value:
        if depth > self._budget.limits.nesting:
            raise _too_deep(self._budget)
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        if event.tag is not None and event.tag != TAG_PREFIX + ("map" if is_mapping else "seq"):
            raise FunctionError(f"the tag {excerpt(event.tag)} is not supported here")
        if is_mapping:
            return self._mapping(depth + 1)
        return tuple_of([self._node(item, depth + 1) for item in self._until(yaml.SequenceEndEvent)])

    def _mapping(self, depth: int) -> Value:
        entries: dict[str, Value] = {}
        for event in self._until(yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise FunctionError("a key must be a string, a number or a bool")
            key = convert(self._scalar(event), STRING, self._budget)
            if key.is_null:
                raise FunctionError("a key must not be null; put it in quotes if it is text")
            self._budget.charge_bytes(key.size)
            value = self._node(self._next(), depth)
            if event.value != "<<" or event.tag is not None:
                entries[key.text] = value
            elif isinstance(value.type, ObjectType):
                self._budget.charge_values(len(value.entries))
                entries.update(value.entries)
            else:
                raise FunctionError("<< can merge only a single mapping")
        return object_of(entries)


def _too_deep(budget: Budget) -> LimitError:
    return budget.limits.exceeded("nesting", "a YAML document is nested too deeply")


def _yamldecode(call: Invocation, source: Value) -> Value:
    call.budget.charge_steps(len(source.text) // _BYTES_PER_STEP)
    call.budget.charge_bytes(source.size)
    reader = _Reader(source.text, call.budget)
    try:
        return reader.document()
    except FunctionError as error:
        line, problem = reader.line, error.message
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else reader.line
        problem = error.problem or ""
        # libyaml reads ahead, so it can meet its own limit before the events reach ours.
        if "nesting depth" in problem:
            raise _too_deep(call.budget) from None
    except (yaml.YAMLError, UnicodeError):
        raise FunctionError("it has a character that YAML does not allow", 0) from None
    raise FunctionError(f"at line {line} of the YAML, {problem}", 0)


def _scalar_event(text: str, style: str = "") -> yaml.Event:
    return yaml.ScalarEvent(None, None, (True, True), text, style=style)


def _add_events(value: Value, events: list[yaml.Event]) -> None:
    if value.is_null:
        events.append(_scalar_event("null"))
    elif value.type is BOOL:
        events.append(_scalar_event("true" if value.truth else "false"))
    elif value.type is NUMBER:
        events.append(_scalar_event(numbers.to_text(value.number)))
    elif value.type is STRING:
        events.append(_scalar_event(value.text, "|" if "\n" in value.text else '"'))
    elif isinstance(value.type, MAPPING_TYPES):
        events.append(yaml.MappingStartEvent(None, None, True))
        for key, entry in value.entries.items():
            _add_events(string(key), events)
            _add_events(entry, events)
        events.append(yaml.MappingEndEvent())
    else:
        events.append(yaml.SequenceStartEvent(None, None, True))
        for element in value.elements:
            _add_events(element, events)
        events.append(yaml.SequenceEndEvent())


def _yamlencode(call: Invocation, value: Value) -> Value:
    if not value.is_wholly_known:
        return unknown(STRING)
    call.budget.charge_steps(value.size // VALUE_BYTES * _STEPS_PER_EVENT)
    # At worst each character is escaped, or starts a line at the deepest indentation.
    require_room(call.budget, value.size * (_LONGEST_ESCAPE + value.type.depth * _INDENT // 2))
    events: list[yaml.Event] = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    _add_events(value, events)
    events += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
    text: str = yaml.emit(events, Dumper=yaml.CSafeDumper, indent=_INDENT, allow_unicode=True)
    # Terraform's emitter is older: it marks the document's end after a lone plain scalar, and only then.
    if value.is_null or value.type in (BOOL, NUMBER):
        return string(f"{text}...\n")
    return string(text.removesuffix("...\n") if text.endswith(_BREAK_THEN_END) else text)


FUNCTIONS: FunctionTable = {
    "yamldecode": Function((Parameter("src", STRING),), DYNAMIC, _yamldecode, never_null=False),
    "yamlencode": Function(
        (Parameter("value", allow_null=True, allow_dynamic=True),), STRING, _yamlencode, never_null=False
    ),
}
