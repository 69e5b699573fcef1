"""Finding the claims that clash, and wording each side for whoever asks."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic
from varstack.model.address_ranges import overlaps
from varstack.model.rules.claims import Claim, PairClaims
from varstack.model.rules.rule import RuleId, RuleKind


class Clash(NamedTuple):
    """Two claims that a rule keeps apart."""

    rule: RuleId
    one: Claim
    other: Claim


class PairDiagnostic(NamedTuple):
    environment: str
    module: str
    diagnostic: Diagnostic


class Violations(NamedTuple):
    """What the `unique` and `disjoint` rules find: clashes, and elements that could not be had."""

    clashes: Sequence[Clash] = ()
    problems: Sequence[PairDiagnostic] = ()

    @property
    def has_error(self) -> bool:
        return any(item.diagnostic.is_error for item in self.visible())

    def visible(self, may_read: Callable[[str], bool] = bool) -> Iterator[PairDiagnostic]:
        """A diagnostic for each side in an environment that may be read. It names no other environment."""
        yield from (problem for problem in self.problems if may_read(problem.environment))
        sides: dict[Hashable, Clash] = {}
        for rule, one, other in self.clashes:
            for side in (Clash(rule, one, other), Clash(rule, other, one)):
                key = rule, side.one.identity
                if may_read(side.one.environment) and not (
                    key in sides and may_read(sides[key].other.environment)
                ):
                    sides[key] = side
        for side in sides.values():
            diagnostic = _diagnostic(side, may_read(side.other.environment))
            yield PairDiagnostic(side.one.environment, side.one.module, diagnostic)


def violations_among(pairs: Mapping[tuple[str, str], PairClaims]) -> Violations:
    """All that is wrong among these pairs, which are by environment and module."""
    by_rule: dict[RuleId, list[Claim]] = {}
    problems = []
    for (environment, module), own in sorted(pairs.items()):
        problems += [PairDiagnostic(environment, module, problem) for problem in own.problems]
        for rule, claims in own.by_rule.items():
            by_rule.setdefault(rule, []).extend(claims)
    return Violations([clash for rule in by_rule for clash in clashes_among(rule, by_rule[rule])], problems)


def clashes_among(rule: RuleId, claims: Iterable[Claim]) -> Iterator[Clash]:
    """Enough clashes that each claim which has any is in one. It takes at most n log n steps."""
    if rule.kind is RuleKind.DISJOINT:
        yield from (Clash(rule, *both) for both in overlaps((one.block, one) for one in claims if one.block))
        return
    first: dict[str, Claim] = {}
    for claim in claims:
        if (earlier := first.setdefault(claim.element, claim)) is not claim:
            yield Clash(rule, earlier, claim)


def clashes_with(rule: RuleId, new: Sequence[Claim], old: Iterable[Sequence[Claim]]) -> list[Clash]:
    """The clashes that the `new` claims have among themselves, or with `old` ones."""
    if rule.kind is RuleKind.DISJOINT:
        blocks = [claim.block for claim in new if claim.block]
        low, high = min(block.first for block in blocks), max(block.last for block in blocks)
        near = [one for group in old for one in group if (at := one.block) and at[1] <= high and at[2] >= low]
    else:
        elements = {claim.element for claim in new}
        near = [claim for group in old for claim in group if claim.element in elements]
    added = {claim.identity for claim in new}
    return [
        clash
        for clash in clashes_among(rule, [*near, *new])
        if clash.one.identity in added or clash.other.identity in added
    ]


def _diagnostic(clash: Clash, names_other: bool) -> Diagnostic:
    rule, one, other = clash
    if not names_other:
        where = "a pair outside this token's grants"
    elif other[:2] == one[:2]:
        where = other.path or "this pair"
    else:
        where = f"{other.module} in {other.environment}"
    if rule.kind is RuleKind.UNIQUE:
        fault = f"{one.quoted} also occurs in {where}"
    else:
        fault = f"{one.quoted} overlaps {other.quoted if names_other else 'a range'} of {where}"
    detail = one.message
    if names_other and one.source and one.source == other.source and one[:2] != other[:2]:
        detail += "\nBoth get it from one entry. If that is meant, narrow the rule's modules or environments."
    return Diagnostic(
        rule.severity,
        DiagnosticCode.RULE_FAILED,
        f'the rule "{rule.name}" fails: {fault}',
        detail,
        one.variable,
        one.path,
        one.source,
        one.rule_range,
        rule=rule.name,
    )
