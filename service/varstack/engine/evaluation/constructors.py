"""Literals, and the tuples and objects that an expression spells out."""

from varstack.engine.budget import VALUE_BYTES
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.syntax import tree
from varstack.engine.values import numbers
from varstack.engine.values.marks import NO_MARKS
from varstack.engine.values.mismatch import quote
from varstack.engine.values.types import NUMBER, STRING
from varstack.engine.values.value import UNKNOWN, Value, number, object_of, tuple_of


def number_literal(run: Evaluation, node: tree.NumberLiteral) -> Value:
    if (value := run.scope.numbers.get(node.text)) is None:
        run.budget.charge_steps(numbers.parsing_steps(node.text))
        run.budget.charge_bytes(2 * VALUE_BYTES)
        if (amount := numbers.parse(node.text)) is None:
            return run.fail(Fault("the number's exponent is out of range", node.range), result_type=NUMBER)
        value = run.scope.numbers[node.text] = number(amount)
    return value


def tuple_expression(run: Evaluation, node: tree.TupleExpression) -> Value:
    if node.items:
        run.budget.charge_references(len(node.items))
    return run.budget.admit(tuple_of([run.value_of(item) for item in node.items]))


def object_expression(run: Evaluation, node: tree.ObjectExpression) -> Value:
    if node.items:
        run.budget.charge_references(3 * len(node.items) + 8)
    entries: dict[str, Value] = {}
    marks, known = NO_MARKS, True
    for item in node.items:
        key, value = _item_key(run, item), run.value_of(item.value)
        marks |= key.marks
        if not key.is_known:
            known = False
        elif node.unique_keys and key.text in entries:
            run.fail(Fault("an object has the same key twice", item.key.range, quote(key.text)), key)
        else:
            entries[key.text] = value
    return run.budget.admit(object_of(entries)).with_marks(marks) if known else UNKNOWN


def _item_key(run: Evaluation, item: tree.ObjectItem) -> Value:
    if item.is_ambiguous:
        advice = "Put it in parentheses if it is a reference, or in quotes if it is a name."
        return run.fail(Fault("an object's key is ambiguous", item.key.range, advice=advice))
    start = len(run.faults)
    key = run.value_of(item.key)
    return UNKNOWN if len(run.faults) > start else as_key(run, key, item.key)


def as_key(run: Evaluation, key: Value, node: tree.Expression) -> Value:
    """The string that a value gives as an object's key, or an unknown."""
    if key.is_null:
        return run.fail(Fault("an object's key must not be null", node.range), key)
    if key.size > 2 * VALUE_BYTES:
        run.budget.charge_walk(key)
    return run.converted(key, STRING, "an object's key", node.range) or UNKNOWN
