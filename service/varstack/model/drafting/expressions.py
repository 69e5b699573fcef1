"""The rules on expressions that no `force` overrides: who may read a secret, and no cycle among modules."""

from collections.abc import Iterator, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from varstack.engine.codes import DiagnosticCode
from varstack.engine.expressions import ValueExpression
from varstack.engine.resolution.inputs import ExprContent
from varstack.model.access.grants import Permission
from varstack.model.dependencies import InputReader, changed_keys, dependent_environments
from varstack.model.drafting.write import DraftWrite
from varstack.model.environments.environment import Environment
from varstack.model.environments.inheritance import lineage
from varstack.model.outputs.graph import OutputGraph
from varstack.model.refusals import Code, Reason, RefusalError, error, refusal_of
from varstack.model.sets.expression_reads import with_readers
from varstack.model.sets.layering import layers
from varstack.model.sets.variable_set import VariableSet


def refuse_reading_secrets(write: DraftWrite) -> None:
    """Refuse a new expression that reads a secret which its author may not see.

    Whether an expression fails tells of what it reads, so a writer could spell a secret out.
    """
    actor, draft = write.actor, write.draft
    for after, expressions in _written_expressions(write):
        if actor.only_previews(after.environment):
            continue
        family = {heir.name for heir in write.snapshot.with_descendants([after.environment])}
        for environment in draft.environments(sorted({*family, *draft.changed_environments})):
            is_heir = after.environment in lineage(draft, environment)
            if not is_heir or actor.may_reveal_set(environment, after.settings.module_globs):
                continue
            if name := _reading_secret(write, environment, after, expressions):
                detail = (
                    f"This token may not store {name} in {after}, because that expression reads a secret. "
                    "It needs a grant of resolver too, wherever the expression gets a secret."
                )
                raise RefusalError(Code.FORBIDDEN, detail, reason=Reason.MISSING_GRANT)


def _written_expressions(write: DraftWrite) -> Iterator[tuple[VariableSet, Mapping[str, ValueExpression]]]:
    """The expressions that the write brings, by set. One that is only renamed, or described, is not new."""
    for place, change in write.changes.sets.items():
        after = write.draft.changed_sets.get(place)
        if not (change and after):
            continue
        written = {
            name: expression
            for name, expression in after.expressions.items()
            if (entry := change.variables.get(name)) and after.entries[name].stamp == write.draft.stamp
            if not entry.mends and (entry.content or (entry.copy_of and not entry.moves))
        }
        if written:
            yield after, written


def _reading_secret(
    write: DraftWrite, environment: str, holder: VariableSet, expressions: Mapping[str, ValueExpression]
) -> str | None:
    """The first of the expressions that can reach a secret there. Every set counts, whichever wins today."""
    sets = [*layers(write.draft, environment), holder]
    scope = InputReader(write.draft).scope(environment, sets)
    assert scope, "the holder has expressions"
    secret = {name for layer in sets for name in layer.sensitive}
    tainted = secret | {
        name
        for layer in sets
        for name, expression in layer.expressions.items()
        if any(scope.outputs[output].value.concealed for output in expression.outputs)
    }
    tainted = with_readers(tainted, [layer.outline for layer in sets])
    for name, expression in expressions.items():
        outputs = (scope.outputs[output].value for output in expression.outputs)
        if not tainted.isdisjoint(expression.variables) or any(value.concealed for value in outputs):
            return name
    return None


def refuse_module_cycles(write: DraftWrite) -> None:
    """Refuse a write after which modules would wait for each other's outputs for ever."""
    draft = write.draft
    if not (draft.expression_reads().modules and _may_add_reads(write)):
        return
    graph, reached = OutputGraph(draft), dependent_environments(write.snapshot, changed_keys(draft))
    for name, environment in sorted(draft.environments(reached).items()):
        if not (graph.may_read(name) and (cycle := _cycle(graph, environment))):
            continue
        place = f"in {name}" if write.actor.may(Permission.READ, name) else "in another environment"
        entry = graph.producers(name, cycle[0])[name, cycle[1]]
        summary = f"{place}, modules would read each other's outputs in a cycle: {' -> '.join(cycle)}"
        detail = "None of them could be applied first. Remove an expression, or narrow its set's modules."
        refusal = refusal_of(Code.CYCLE, [error(DiagnosticCode.CYCLE, summary, detail, entry.variable)])
        if (entry.environment, entry.set) in draft.changed_sets:
            refusal.set = f"{entry.environment}/{entry.set}"
        raise refusal


def _may_add_reads(write: DraftWrite) -> bool:
    """False for the usual write, which only puts plain values in the place of others."""
    draft = write.draft
    return bool(draft.uploads or draft.changed_environments) or any(
        event.before != event.after
        or any(
            change.after is None
            or change.after.builds_on_lower
            or change.after.expires_at
            or isinstance(change.after.content, ExprContent)
            for change in event.changes
        )
        for event in write.events
        if event.set
    )


def _cycle(graph: OutputGraph, environment: Environment) -> Sequence[str]:
    """Modules of which each reads the next, ending with the first. Empty if there are none."""
    name = environment.name
    reads = {
        module: [producer for owner, producer in graph.producers(name, module) if owner == name]
        for module in sorted(environment.settings.uses)
    }
    try:
        TopologicalSorter(reads).prepare()
    except CycleError as failure:
        return list(reversed(failure.args[1]))
    return ()
