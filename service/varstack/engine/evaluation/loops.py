"""`for` expressions."""

from collections.abc import Iterator

from varstack.engine.evaluation.constructors import as_key
from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.syntax import tree
from varstack.engine.values.marks import NO_MARKS
from varstack.engine.values.mismatch import quote
from varstack.engine.values.types import BOOL, DYNAMIC, SetType, describe
from varstack.engine.values.value import UNKNOWN, Value, integer, object_of, string, tuple_of


def for_expression(run: Evaluation, node: tree.ForExpression) -> Value:
    collection, where = run.value_of(node.collection), node.collection.range
    if collection.is_null:
        return run.fail(Fault('"for" cannot go through null', where), collection)
    if collection.type is DYNAMIC:
        return UNKNOWN
    if not collection.type.depth:
        return run.fail(
            Fault('"for" needs a collection', where, f"it is {describe(collection.type)}"), collection
        )
    outer = run.bindings
    run.budget.charge_steps(6 + len(outer) // 8)
    run.bindings = dict(outer)
    result = _Loop(run, node, collection).result()
    run.bindings = outer
    return result


class _Loop:
    """The state of one `for`.

    `_marks` and `_known` gather what the collection, the conditions and the keys mean for the whole.
    """

    def __init__(self, run: Evaluation, node: tree.ForExpression, collection: Value) -> None:
        self._run = run
        self._node = node
        self._collection = collection
        self._marks = collection.marks
        self._known = True

    def result(self) -> Value:
        run, node = self._run, self._node
        trial_marks = NO_MARKS
        if node.condition is not None:
            # Terraform tries the condition on unknowns first, so it can fail even if there are no elements.
            start = len(run.faults)
            self._bind(UNKNOWN, UNKNOWN)
            trial_marks = self._condition(node.condition, trial=True).marks
            if len(run.faults) > start:
                return UNKNOWN
        if not self._collection.is_known:
            return UNKNOWN.with_marks(self._marks | trial_marks)
        run.budget.charge_references(len(self._collection.parts) * (2 if node.key is None else 4))
        built = self._tuple() if node.key is None else self._object(node.key)
        return (run.budget.admit(built) if self._known else UNKNOWN).with_marks(self._marks)

    def _tuple(self) -> Value:
        return tuple_of([self._run.value_of(self._node.value) for _ in self._rounds()])

    def _object(self, key_node: tree.Expression) -> Value:
        run, node = self._run, self._node
        groups: dict[str, list[Value]] = {}
        for _ in self._rounds():
            key = run.value_of(key_node)
            self._marks |= key.marks
            start = len(run.faults)
            key = as_key(run, key, key_node) if key.is_known else key
            self._drop_faults(start)
            if not key.is_known:
                self._known = False
                continue
            group = groups.setdefault(key.text, [])
            group.append(run.value_of(node.value))
            if len(group) > 1 and not node.group:
                advice = 'Make the keys distinct, or put "..." after the value to group by key.'
                run.fail(
                    Fault('"for" gives the same key twice', key_node.range, quote(key.text), advice), key
                )
        if not node.group:
            return object_of({key: group[0] for key, group in groups.items()})
        run.budget.charge_values(4 * len(groups))
        return object_of({key: tuple_of(group) for key, group in groups.items()})

    def _rounds(self) -> Iterator[None]:
        """Bind the loop's names to each element that the condition lets through."""
        condition = self._node.condition
        for key, element in self._pairs():
            self._bind(key, element)
            if condition is None:
                yield
                continue
            include = self._condition(condition)
            self._marks |= include.marks
            self._known &= include.is_known
            if include.is_known and include.truth:
                yield

    def _pairs(self) -> Iterator[tuple[Value, Value]]:
        collection = self._collection
        if self._node.key_name is None or isinstance(collection.type, SetType):
            return zip(collection.parts, collection.parts, strict=True)
        self._run.budget.charge_values(len(collection.parts))
        if isinstance(collection.data, dict):
            self._run.budget.charge_steps(sum(len(key) for key in collection.data if not key.isascii()) // 8)
            return zip(map(string, collection.entries), collection.parts, strict=True)
        return zip(map(integer, range(len(collection.parts))), collection.parts, strict=True)

    def _bind(self, key: Value, element: Value) -> None:
        if self._node.key_name is not None:
            self._run.bindings[self._node.key_name] = key
        self._run.bindings[self._node.value_name] = element

    def _condition(self, condition: tree.Expression, *, trial: bool = False) -> Value:
        run = self._run
        value = run.value_of(condition)
        start = len(run.faults)
        if value.is_null:
            truth = run.fail(Fault('the condition of "for" must not be null', condition.range), value)
        elif not (value.is_known or trial or self._node.key):
            truth = value
        else:
            truth = run.converted(value, BOOL, 'the condition of "for"', condition.range) or UNKNOWN
        self._drop_faults(start)
        return truth

    def _drop_faults(self, start: int) -> None:
        """Drop the faults from `start` on.

        Once the result must be unknown, Terraform ignores a bad condition or key.
        """
        if not self._known:
            self._run.take_faults(start)
