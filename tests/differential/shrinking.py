"""Making a case as short as it can be while it still shows a disagreement."""

from dataclasses import replace

from tests.differential.cases import Kind, Node

_CANDIDATES_A_ROUND = 60


def shrink(case, disagreeing):
    """`disagreeing` takes a list of cases, and gives those that still show a disagreement."""
    while True:
        shorter = {smaller for smaller in _smaller_cases(case) if len(str(smaller)) < len(str(case))}
        candidates = sorted(shorter, key=lambda smaller: (len(str(smaller)), str(smaller)))
        for start in range(0, len(candidates), _CANDIDATES_A_ROUND):
            if found := disagreeing(candidates[start : start + _CANDIDATES_A_ROUND]):
                case = found[0]
                break
        else:
            return case


def _smaller_cases(case):
    yield from (replace(case, value=value) for value in _reductions(case.value))
    if case.kind is Kind.EXPRESSION:
        yield from (replace(case, value=value) for value in _pieces(case.value))
        return
    yield from (replace(case, constraint=constraint) for constraint in _reductions(case.constraint))
    for constraint in _pieces(case.constraint):
        yield from (replace(case, constraint=constraint, value=value) for value in _pieces(case.value))


def _pieces(node):
    """The pieces inside that could stand alone."""
    for child in node.children:
        if child.simplest and child.is_closed:
            yield child
        yield from _pieces(child)


def _reductions(node):
    """The node with one change: a piece made simplest, replaced by one inside it, or left out."""
    if node.simplest:
        yield Node((node.simplest,), simplest=node.simplest)
        yield from _pieces(node)
    for place, part in enumerate(node.parts):
        before, after = node.parts[:place], node.parts[place + 1 :]
        if node.separator:
            yield replace(node, parts=before + after)
        if isinstance(part, Node):
            yield from (replace(node, parts=(*before, smaller, *after)) for smaller in _reductions(part))
