"""String templates."""

from varstack.engine.evaluation.evaluation import Evaluation
from varstack.engine.evaluation.faults import Fault
from varstack.engine.syntax import tree
from varstack.engine.values.marks import NO_MARKS
from varstack.engine.values.refinement import Refinement, settled_prefix
from varstack.engine.values.types import STRING
from varstack.engine.values.value import Value, string, unknown

_ROLE = "a value in a template"


def template(run: Evaluation, node: tree.Template) -> Value:
    start = len(run.faults)
    pieces = []
    marks, known = NO_MARKS, True
    for part in node.parts:
        value = run.value_of(part)
        if value.is_null:
            advice = "Give it a stand-in with a conditional or coalesce()."
            run.fail(Fault(f"{_ROLE} must not be null", part.range, advice=advice), value)
            continue
        if value.marks:
            marks |= value.marks
        if not value.is_known:
            known = False
        elif (text := run.converted(value, STRING, _ROLE, part.range)) and known and len(run.faults) == start:
            pieces.append(text.text)
    joined = _join(run, pieces)
    if known:
        return string(joined).with_marks(marks)
    prefix = "" if len(run.faults) > start else settled_prefix(joined)
    return unknown(STRING, Refinement(not_null=True, prefix=prefix)).with_marks(marks)


def template_join(run: Evaluation, node: tree.TemplateJoin) -> Value:
    rounds = run.value_of(node.loop)
    if not rounds.is_known:
        return unknown(STRING)
    if not rounds.is_wholly_known:
        return unknown(STRING).with_marks(rounds.marks)
    return string(_join(run, [piece.text for piece in rounds.elements])).with_marks(rounds.deep_marks)


def _join(run: Evaluation, pieces: list[str]) -> str:
    run.budget.charge_text(sum(map(len, pieces)), is_ascii=all(map(str.isascii, pieces)))
    return "".join(pieces)
