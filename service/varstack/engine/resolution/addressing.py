"""Adding to a child module's diagnostics the instance, the root variables and the sets that they concern."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, SourceKind
from varstack.engine.module.graph import Graph, local_address
from varstack.engine.module.root_inputs import root_inputs
from varstack.engine.module.static_module import StaticModule
from varstack.engine.resolution.graph_state import Column, ConcealedKey, Instance
from varstack.engine.resolution.report import ResolvedVariable
from varstack.engine.values.mismatch import quote

_MOST_INSTANCES = 100
_MORE = f"More instances have problems here: only the first {_MOST_INSTANCES} are reported."


def addressed_findings(graph: Graph, position: int, column: Column) -> list[Diagnostic]:
    """The diagnostics of each instance.

    What is deferred is reported once, for the first instance that defers it.
    """
    findings: list[Diagnostic] = []
    deferred: set[Diagnostic] = set()
    failing = 0
    for instance, cell in column.items():
        fresh = [diagnostic for diagnostic in cell.diagnostics if diagnostic not in deferred]
        deferred.update(diagnostic for diagnostic in fresh if diagnostic.code is DiagnosticCode.DEFERRED)
        failing += bool(fresh)
        if failing > _MOST_INSTANCES:
            findings[-1] = replace(findings[-1], detail=f"{findings[-1].detail} {_MORE}".strip())
            break
        findings += [_addressed(diagnostic, graph, position, instance) for diagnostic in fresh]
    return findings


def _addressed(diagnostic: Diagnostic, graph: Graph, position: int, instance: Instance) -> Diagnostic:
    node = graph.nodes[position]
    own, module = local_address(node.definition), ".".join(_steps(node.module, instance))
    prefix, summary = f"{module}." if module else "", diagnostic.summary
    if module:
        summary = prefix + summary if summary.startswith(own) else f"in {module}: {summary}"
    inputs, declared = root_inputs(graph).feeding(position, diagnostic.range), diagnostic.declaration
    return replace(
        diagnostic,
        summary=summary,
        variable=inputs[0] if len(inputs) == 1 else None,
        path=diagnostic.path and prefix + diagnostic.path,
        range=diagnostic.range and node.written_in.place(diagnostic.range),
        declaration=declared and replace(declared, range=node.module.place(declared.range)),
        address=prefix + own,
        inputs=inputs,
    )


def _steps(module: StaticModule, instance: Instance) -> Iterator[str]:
    for name, key in zip(module.path, instance, strict=True):
        if isinstance(key, ConcealedKey):
            yield f"module.{name}" if key.key is None else f"module.{name}[*]"
        elif key is None:
            yield f"module.{name}"
        else:
            yield f"module.{name}[{quote(key) if isinstance(key, str) else key}]"


def with_sources(
    diagnostics: Iterable[Diagnostic], variables: Mapping[str, ResolvedVariable]
) -> list[Diagnostic]:
    """Each error and warning with the sources of its inputs. If just one is no default, that is its source.

    This comes last, since an equal value from another source leaves a child as it was.
    """
    return [
        _with_sources(diagnostic, variables)
        if diagnostic.inputs and diagnostic.severity is not Severity.INFO
        else diagnostic
        for diagnostic in diagnostics
    ]


def _with_sources(diagnostic: Diagnostic, variables: Mapping[str, ResolvedVariable]) -> Diagnostic:
    sources = tuple((name, source) for name in diagnostic.inputs if (source := variables[name].source))
    given = [source for _, source in sources if source.kind is not SourceKind.DEFAULT or len(sources) == 1]
    return replace(diagnostic, source=given[0] if len(given) == 1 else None, input_sources=sources)
