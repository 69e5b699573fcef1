"""The part of a write's check that looks across pairs: the rules that clash, and where each applies."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.resolution.inputs import Options
from varstack.model.access.grants import Actor, Permission
from varstack.model.dependencies import DraftReach
from varstack.model.refusals import over_limit
from varstack.model.repositories.context import listed
from varstack.model.resolution.resolver import Resolver
from varstack.model.rules.claims import Claim, ClaimReader, PairClaims
from varstack.model.rules.clashes import PairDiagnostic, Violations, clashes_with
from varstack.model.rules.rule import Rule, RuleId
from varstack.model.rules.usage import LostRule, RuleUsage
from varstack.operations.changes.pending import PendingWrite
from varstack.store.state.claims import stored_claims

_MOST_LOSSES = 200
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
    names = {*(user.name for user in write.snapshot.all_environments()), *draft.changed_environments}
    return RuleUsage(draft).unused(rules, draft.environments(sorted(names)).values())


def lost_rules(write: PendingWrite, reached: Collection[str]) -> list[LostRule]:
    """The rules that the write takes a pair from. A write of values alone takes none."""
    draft = write.draft
    if not (draft.uploads or draft.changed_environments or draft.changed_rules):
        return []
    return list(RuleUsage(draft).lost_since(RuleUsage(write.snapshot), reached))


def loss_warnings(losses: Iterable[LostRule], actor: Actor) -> list[Diagnostic]:
    """One warning for each rule, module and name. It names no pair or rule that the actor may not see."""
    may_read = cache(partial(actor.may, Permission.READ))
    groups: dict[tuple[Rule | None, str | None, str | None], list[str]] = {}
    for rule, environment, module, name in losses:
        key = (rule if may_read(None) else None, module if may_read(environment) else None, name)
        groups.setdefault(key, []).append(environment)
    return [_loss_warning(*key, environments) for key, environments in islice(groups.items(), _MOST_LOSSES)]


def _loss_warning(
    rule: Rule | None, module: str | None, name: str | None, environments: list[str]
) -> Diagnostic:
    subject = f'the rule "{rule.name}"' if rule else "a rule"
    where = f"to {module} in {listed(environments)}" if module else "outside this token's grants"
    if name:
        detail = f"It reads {name}, which is now missing. If that has a new name, change the rule."
    else:
        detail = "Its repository no longer uses the module there, or in an ancestor."
    return Diagnostic(
        Severity.WARNING,
        DiagnosticCode.RULE_STOPS_APPLYING,
        f"{subject} stops applying {where}",
        detail,
        range=rule.range if rule else None,
        rule=rule.name if rule else None,
    )


def _added(old: Sequence[Diagnostic], new: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    def identity(problem: Diagnostic) -> Hashable:
        return problem.severity, problem.summary

    known = set(map(identity, old))
    return (
        problem for problem in new if problem.severity is not Severity.INFO and identity(problem) not in known
    )
