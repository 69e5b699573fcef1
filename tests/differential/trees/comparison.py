"""Running trees through Terraform and through the engine, and counting what came of it."""

from collections import Counter
from dataclasses import dataclass, field

from tests.conformance.casebook import CODES, read_exactly
from tests.differential.trees.expressions import SECRET
from tests.differential.trees.oracle import ask
from tests.support.resolving import load
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.resolution.inputs import EphemeralMode, Inputs, Options, Stored
from varstack.engine.resolution.resolver import resolve
from varstack.engine.values.json import encode_json
from varstack.engine.values.types import CollectionType, ObjectType, TupleType

_BATCH = 20
_CAUTIOUS = "a deprecated output is read where Terraform loses its mark"
FETCH = Options(EphemeralMode.INCLUDE, may_reveal=True)
PREVIEW = Options(EphemeralMode.INCLUDE, preview=True, may_reveal=True)


@dataclass
class RequestMetrics:
    """`disagreements` are each a tree with what differs. `errors` counts Terraform's, by summary.

    `cautious` counts the trees in which only the engine warns that a deprecated output is read.
    """

    verdicts: Counter = field(default_factory=Counter)
    errors: Counter = field(default_factory=Counter)
    cautious: int = 0
    disagreements: list[tuple] = field(default_factory=list)


def compare(terraform, trees):
    tally = RequestMetrics()
    for start in range(0, len(trees), _BATCH):
        batch = trees[start : start + _BATCH]
        answers = ask(terraform, batch)
        for tree in batch:
            answer = answers[tree.name]
            tally.verdicts[_verdict(answer)] += 1
            tally.errors.update({each["summary"] for each in answer.errors})
            found = list(differences(tree, answer))
            tally.cautious += _CAUTIOUS in found
            if difference := next((each for each in found if each != _CAUTIOUS), None):
                tally.disagreements.append((tree, difference))
    return tally


def _verdict(answer):
    if answer.crashed:
        return "crashed on"
    if not answer.errors:
        return "accepted"
    # The engine defers these, since it can't tell them from what a data source gives.
    unplannable = all("cannot be determined until apply" in each["detail"] for each in answer.errors)
    return "could not count the instances of" if unplannable else "refused"


def inputs_of(tree):
    return Inputs(files={"terraform.tfvars": tree.var_file})


def differences(tree, answer):
    try:
        module = load(tree.files)
    except DiagnosticError as error:
        if _verdict(answer) == "accepted":
            yield f"a false error: {error.diagnostics}"
        return
    fetch, preview = (resolve(module, Stored(), inputs_of(tree), each) for each in (FETCH, PREVIEW))
    found = preview.diagnostics
    if SECRET in repr((fetch.diagnostics, found)).lower():
        yield f"a secret is told: {found}"
    match _verdict(answer):
        case "refused" if preview.valid:
            yield f"a missed error: {answer.errors}"
        case "refused":
            yield from _missing(answer.errors, found)
        case "accepted" if not (preview.valid and fetch.valid):
            yield f"a false error: {[each for each in (*found, *fetch.diagnostics) if each.is_error]}"
        case "accepted":
            yield from _missing(answer.diagnostics, found)
            wanted = {each.get("code") for each in answer.diagnostics}
            if extra := [each for each in found if each.code in set(CODES.values()) - wanted]:
                of_outputs = all(each.summary.endswith("is deprecated, but is read") for each in extra)
                yield _CAUTIOUS if of_outputs else f"a false warning: {extra}"
            if _comparable(outputs := _outputs(preview)) != _comparable(answer.outputs):
                yield f"outputs {outputs}, but Terraform has {answer.outputs}"


def _missing(wanted, found):
    """A message that Terraform shows is withheld here if a secret had a part in it."""
    for want in (each for each in wanted if "code" in each):
        alike = [
            each.detail for each in found if (each.code, each.severity) == (want["code"], want["severity"])
        ]
        if not any(want.get("message", "") in detail or "is withheld" in detail for detail in alike):
            yield f"no {want}, in {found}"


def _outputs(resolution):
    return {
        name: (read_exactly(encode_json(value)), _type(value.type)) if value.is_wholly_known else None
        for name, value in resolution.outputs.items()
    }


def _comparable(outputs):
    """A plan may forget the type of a null, and may keep `optional` in the type of an empty list."""
    return {
        name: each and (each[0], None if each[0] is None else _without_optional(each[1]))
        for name, each in outputs.items()
    }


def _without_optional(part):
    if isinstance(part, dict):
        return {name: _without_optional(each) for name, each in part.items()}
    if isinstance(part, list):
        return [_without_optional(each) for each in (part[:2] if part[:1] == ["object"] else part)]
    return part


def _type(type_):
    """As a plan's JSON has it."""
    if isinstance(type_, ObjectType):
        return ["object", {name: _type(each) for name, each in type_.attributes.items()}]
    if isinstance(type_, TupleType):
        return ["tuple", [_type(each) for each in type_.elements]]
    if isinstance(type_, CollectionType):
        return [type_.kind, _type(type_.element)]
    return "dynamic" if type_.kind == "any" else type_.kind
