"""Claims: the elements that a pair gives to the `unique` and `disjoint` rules, which no other may have."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, DiagnosticError, Range, Severity, Source
from varstack.engine.limits import LimitError
from varstack.engine.module.parts import Part
from varstack.engine.values.json import plain_json
from varstack.engine.values.types import STRING, describe
from varstack.engine.values.value import Value
from varstack.model.address_ranges import AddressRange, parse_range
from varstack.model.dependencies import PairInputs
from varstack.model.environments.environment import Environment
from varstack.model.modules.versions import ModuleVersion
from varstack.model.resolution.leaves import Leaf, leaves_of
from varstack.model.resolution.resolver import Resolver
from varstack.model.rules.evaluation import RuleEvaluator, deferred
from varstack.model.rules.rule import Rule, RuleId, RuleKind

_LONGEST_QUOTE = 100
_STEPS_PER_CLAIM = 30


class Claim(NamedTuple):
    """One element, as JSON. `occurrence` numbers the pair's equal ones, and `block` is for `disjoint`."""

    environment: str
    module: str
    element: str
    occurrence: int
    block: AddressRange | None
    variable: str | None
    path: str | None
    source: Source | None
    message: str
    rule_range: Range

    @property
    def identity(self) -> Hashable:
        return self[:4]

    @property
    def quoted(self) -> str:
        return _shortened(self.element)


class PairClaims(NamedTuple):
    """A pair's claims by rule, and a diagnostic for each rule whose elements could not all be had."""

    by_rule: Mapping[RuleId, Sequence[Claim]]
    problems: Sequence[Diagnostic]


class ClaimReader:
    """Works out pairs' claims. It resolves only the variables that the rules read."""

    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._parts: dict[tuple[ModuleVersion, frozenset[str]], Part] = {}

    def of(self, environment: Environment, module: str) -> PairClaims:
        """A value that a temporary one covers keeps its claim, since it will be back."""
        resolver = self.resolver
        covering = resolver.reader.rules(environment.name, module, across_pairs=True)
        if not covering.rules:
            return PairClaims({}, ())
        inputs = resolver.inputs(environment, module)
        version = inputs.fingerprint.version
        rules = covering.applying_to(resolver.module(version).variables)
        names = frozenset[str]().union(*(rule.variables for rule in rules))
        part = self._parts.setdefault((version, names), Part(names, frozenset()))
        claims: dict[RuleId, dict[Hashable, Claim]] = {}
        problems: list[Diagnostic] = []
        for then in _now_and_later(inputs, names) if rules else ():
            resolved = resolver.resolve(then, part)
            evaluator = RuleEvaluator(covering, resolved.module, resolved.baseline, resolved.options)
            for rule in rules:
                try:
                    for claim in _claims(evaluator, rule, environment.name, module, problems):
                        claims.setdefault(rule.id, {}).setdefault(claim.identity, claim)
                except DiagnosticError as failure:
                    problems += evaluator.errors(rule, failure)
                    if isinstance(failure, LimitError):
                        break
            resolver.effort += evaluator.budget.effort
        by_rule = {rule: list(own.values()) for rule, own in claims.items()}
        return PairClaims(by_rule, list(dict.fromkeys(problems)))


def _now_and_later(inputs: PairInputs, variables: Collection[str]) -> Iterator[PairInputs]:
    """The inputs as they are, and as they will be after each temporary value of these variables ends."""
    yield inputs
    if any(layer.ends for layer in inputs.sets):
        names = set(inputs.with_reads(variables))
        for end in sorted({layer.ends[name] for layer in inputs.sets for name in names & layer.ends.keys()}):
            yield inputs.after(end, variables)


def _claims(
    evaluator: RuleEvaluator, rule: Rule, environment: str, module: str, problems: list[Diagnostic]
) -> Iterator[Claim]:
    """Raises DiagnosticError. What is wrong with one element is added to `problems`."""
    if secret := evaluator.secret_read_by(rule):
        raise _invalid(
            f"{rule.id.kind} may not read {secret}, which is a secret", "A clash would give it away."
        )
    elements = evaluator.evaluate(rule, rule.expression)
    if not elements.is_wholly_known:
        problems.append(deferred(rule))
    if elements.is_null or not elements.is_known:
        return
    if elements.concealed:
        raise _invalid(f"{rule.id.kind} may not have a sensitive element", "Take sensitive() out of it.")
    if not isinstance(elements.data, tuple):
        summary = f"{rule.id.kind} must be a list, but it is {describe(elements.type)}"
        raise _invalid(summary, "Put one value in brackets, or take a map's with values().")
    read, message, counts = evaluator.read_by(rule), evaluator.message(rule), Counter[str]()
    leaves: dict[str, list[Leaf]] = {}
    for variable in read:
        evaluator.budget.charge_walk(variable.value)
        for leaf in leaves_of(variable):
            leaves.setdefault(leaf.text, []).append(leaf)
    usual = (read[0].declaration.name, None, read[0].source) if read else (None, None, None)
    for element in elements.elements:
        if element.is_null or not element.is_wholly_known:
            continue
        evaluator.budget.charge_steps(_STEPS_PER_CLAIM + element.size // 16)
        text = plain_json(element, evaluator.budget.limits)
        counts[text] += 1
        alike = leaves.get(element.text) if element.type is STRING else None
        at = alike[min(counts[text], len(alike)) - 1] if alike else None
        name, path, source = (at.variable, at.path, at.source) if at else usual
        block = _block_of(element) if rule.id.kind is RuleKind.DISJOINT else None
        if block or rule.id.kind is RuleKind.UNIQUE:
            yield Claim(
                environment, module, text, counts[text], block, name, path, source, message, rule.range
            )
        else:
            advice = "Each element must be a string such as 10.0.0.0/16. For lists in a list, use flatten()."
            [problem] = evaluator.errors(
                rule, _invalid(f"{_shortened(text)} is no range of addresses", advice)
            )
            problems.append(replace(problem, variable=name, path=path, source=source, input_sources=()))


def _block_of(element: Value) -> AddressRange | None:
    return parse_range(element.text) if element.type is STRING else None


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def _invalid(summary: str, detail: str) -> DiagnosticError:
    return DiagnosticError(Diagnostic(Severity.ERROR, DiagnosticCode.INVALID_RULE, summary, detail))
