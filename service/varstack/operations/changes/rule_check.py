"""The part of a write's check that looks across pairs: `unique` and `disjoint` rules, and unused ones."""

from collections.abc import Collection, Hashable, Iterator, Sequence

from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.dependencies import DraftReach, InputReader
from varstack.model.environments.environment import Environment
from varstack.model.refusals import over_limit
from varstack.model.resolution.resolver import Resolver
from varstack.model.rules.claims import Claim, ClaimReader, PairClaims
from varstack.model.rules.clashes import PairDiagnostic, Violations, clashes_with
from varstack.model.rules.rule import RuleId
from varstack.model.rules.unused import unused_rules
from varstack.operations.changes.pending import PendingWrite
from varstack.store.state.claims import stored_claims

_NO_CLAIMS = PairClaims({}, ())


def new_violations(write: PendingWrite, reached: Collection[str]) -> Violations:
    """What the write adds. Only a claim that is new can bring a clash. Raises RefusalError past the limit."""
    draft, snapshot = write.draft, write.snapshot
    if not (rules := draft.rules().across_pairs):
        return Violations()
    reach = DraftReach(draft)
    if reach.names is not None and all(reach.names.isdisjoint(rule.variables) for rule in rules):
        return Violations()
    environments = draft.environments(reached)
    stored = stored_claims(snapshot, snapshot.environments(reached).values())
    resolver = Resolver(draft, Options(limits=write.limits))
    reader, problems = ClaimReader(resolver), list[PairDiagnostic]()
    new: dict[RuleId, list[Claim]] = {}
    kept: dict[RuleId, list[Claim]] = {}
    for name, environment in sorted(environments.items()):
        before, changed = stored[name].by_module if name in stored else {}, set(reach.modules(environment))
        for module in sorted(environment.settings.uses):
            if resolver.effort > write.limits.check_steps:
                raise over_limit(
                    write.limits, "check_steps", "the unique and disjoint rules take too many steps"
                )
            old = before.get(module, _NO_CLAIMS)
            own = reader.of(environment, module) if module in changed else old
            problems += (
                PairDiagnostic(name, module, problem) for problem in _added(old.problems, own.problems)
            )
            for rule, claims in own.by_rule.items():
                known = {claim.identity for claim in old.by_rule.get(rule, ())}
                for claim in claims:
                    (kept if claim.identity in known else new).setdefault(rule, []).append(claim)
    if not new:
        return Violations((), problems)
    others = stored_claims(
        snapshot, (user for user in snapshot.all_environments() if user.name not in reached)
    )
    clashes = [
        clash
        for rule, claims in new.items()
        for clash in clashes_with(
            rule, claims, [kept.get(rule, ()), *(own.by_rule.get(rule, ()) for own in others.values())]
        )
    ]
    return Violations(clashes, problems)


def unused_rule_warnings(write: PendingWrite) -> list[Diagnostic]:
    """A warning for each rule that the write saves, and that applies nowhere."""
    draft = write.draft
    if not (rules := [rule for group in draft.changed_rules.values() if group for rule in group.rules]):
        return []

    def variables_of(environment: Environment, module: str) -> Collection[str]:
        return draft.module(draft.require_module_version(module, environment.version_of(module))).variables

    names = {
        *(environment.name for environment in write.snapshot.all_environments()),
        *draft.changed_environments,
    }
    return list(
        unused_rules(rules, InputReader(draft), draft.environments(sorted(names)).values(), variables_of)
    )


def _added(old: Sequence[Diagnostic], new: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    def identity(problem: Diagnostic) -> Hashable:
        return problem.severity, problem.summary

    known = set(map(identity, old))
    return (
        problem for problem in new if problem.severity is not Severity.INFO and identity(problem) not in known
    )
