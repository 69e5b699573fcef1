"""Working out the change that gives a module, in one environment, its final values of another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity, SourceKind, Tier
from varstack.engine.resolution.inputs import JsonContent, Options, PatchContent
from varstack.engine.resolution.report import Candidate, ResolvedVariable
from varstack.engine.suggestions import did_you_mean
from varstack.engine.values.json import plain_json
from varstack.model import exact_json
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.set_write import RESET_BY_PUT, EntryWrite, SetWrite
from varstack.model.refusals import Code, RefusalError, error, refusal_of, refusing
from varstack.model.resolution.equality import same_value
from varstack.model.resolution.resolved_module import ResolvedModule
from varstack.model.resolution.resolver import Resolver
from varstack.model.secrets.references import stored_name_of
from varstack.model.sets.placing import Placement, Placer
from varstack.model.sets.variable_set import SetSettings
from varstack.model.state import State
from varstack.operations.changes.apply import trial
from varstack.operations.context import RequestContext
from varstack.store.state.snapshot import Snapshot

# One way to give a variable its value: an entry to write, or None to remove the environment's own.
Way = EntryWrite | None


@dataclass(frozen=True, slots=True)
class Promotion:
    """What to promote: `variables`, or all but the `excepted`, from the source now or at `revision`."""

    source: str
    revision: int | None
    target: str
    module: str
    variables: tuple[str, ...] | None = None
    excepted: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class PromotionPlan:
    """A promotion's change. `promoted` are the variables that are equal afterwards, written or not."""

    changes: ChangeSet = field(default_factory=ChangeSet)
    promoted: list[str] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)


class Planner:
    """Plans a promotion. It tries each way by resolving it, simplest first, so any layers will do."""

    def __init__(self, context: RequestContext, wanted: Promotion, snapshot: Snapshot) -> None:
        self._context, self._wanted, self._snapshot = context, wanted, snapshot
        past = context.at_head(snapshot.head).snapshot_at(wanted.revision)
        self._revision = past.revision
        self._source, self._target = (
            self._resolve(past, wanted.source),
            self._resolve(snapshot, wanted.target),
        )
        self._placer = Placer(snapshot, wanted.target, snapshot.with_descendants([wanted.target]))

    def plan(self) -> PromotionPlan:
        """Make the plan. Refuses, with a reason for each variable, unless all can be made equal."""
        names, skipped = self._chosen()
        faults = {name: fault for name in names if (fault := self._fault(name))}
        ways = {
            name: self._ways(name)
            for name in names
            if name not in faults and not self._is_equal(name, self._target)
        }
        chosen: dict[str, Way] = {}
        while ways:
            faults |= {name: self._why_not(name) for name, left in ways.items() if not left}
            tried = {name: left.pop(0) for name, left in ways.items() if left}
            result = self._resolve(
                trial(self._context, self._snapshot, self._changes(tried)), self._wanted.target
            )
            chosen |= {name: way for name, way in tried.items() if self._is_equal(name, result)}
            ways = {name: ways[name] for name in tried if name not in chosen}
        if faults:
            raise refusal_of(Code.NOT_PROMOTABLE, (faults[name] for name in sorted(faults)))
        changes = self._changes(chosen)
        return PromotionPlan(changes, names, [*skipped, *self._new_sets(changes)])

    def _new_sets(self, changes: ChangeSet) -> Iterator[Diagnostic]:
        """Warn of each new set that hides, from this module alone, a value of the target's own."""
        target, module = self._wanted.target, self._wanted.module
        for (_, home), change in changes.sets.items():
            for name in change.variables if change and change.settings else ():
                if holders := self._placer.holders(name, module):
                    summary = f"{name} goes to the new set {target}/{home}, which beats {holders[0]}"
                    detail = f"A later change of it in {holders[0]} won't reach {module}."
                    yield Diagnostic(Severity.WARNING, DiagnosticCode.NEW_SET, summary, detail, name)

    def _resolve(self, state: State, name: str) -> ResolvedModule:
        environment, module = state.require_environment(name), self._wanted.module
        if not environment.may_fetch(module):
            detail = f"{name} doesn't use \"{module}\"{state.when}. Add it to the environment's uses."
            raise RefusalError(Code.MODULE_NOT_USED, detail)
        resolved = Resolver(state, Options(limits=self._context.limits)).resolve_pair(environment, module)
        if resolved.baseline.over_budget:
            raise refusal_of(Code.LIMIT_EXCEEDED, resolved.baseline.diagnostics)
        return resolved

    def _chosen(self) -> tuple[list[str], list[Diagnostic]]:
        wanted, source, target = self._wanted, self._source.baseline, self._target.baseline
        declared = source.variables.keys() | target.variables.keys()
        if unknown := sorted({*(wanted.variables or ()), *wanted.excepted} - declared):
            detail = (
                f'"{unknown[0]}" is not declared by {wanted.module}. {did_you_mean(unknown[0], declared)}'
            )
            raise RefusalError(Code.INVALID_REQUEST, detail.strip())
        if wanted.variables:
            return sorted(set(wanted.variables)), []
        names = source.assigned | (source.variables.keys() & target.variables.keys())
        reasons = {name: self._reason_to_skip(name) for name in sorted(names - set(wanted.excepted))}
        skipped = [
            Diagnostic(
                Severity.INFO,
                DiagnosticCode.NOT_PROMOTED,
                f"{name} is left as it is: {reason}",
                "Name it to promote it.",
                name,
            )
            for name, reason in reasons.items()
            if reason and not self._is_equal(name, self._target)
        ]
        return [name for name, reason in reasons.items() if not reason], skipped

    def _reason_to_skip(self, name: str) -> str | None:
        for side in (self._source, self._target):
            if (variable := side.baseline.variables.get(name)) is None:
                continue
            if variable.declaration.concealed or variable.value.concealed:
                return "it is a secret"
            for source in (candidate.source for candidate in variable.stack[: variable.contributors]):
                if source.kind is SourceKind.SET and not side.entry(name, source).promote:
                    return f"{source.environment}/{source.name} marks it as not to be promoted"
                if source.expires_at and side is self._source:
                    return "its value is temporary"
        return None

    def _fault(self, name: str) -> Diagnostic | None:
        """Why no way could do."""
        wanted = self._wanted
        for side, environment in ((self._source, wanted.source), (self._target, wanted.target)):
            if name not in side.baseline.variables:
                cause = f"{side.options.module_name}, which {environment} uses, doesn't declare it"
                return _not_promotable(name, cause, "Move the pin first, or leave it out.")
        source = self._source.baseline.variables[name]
        if source.is_assigned and any(diagnostic.is_error for diagnostic in source.diagnostics):
            return _not_promotable(name, f"its value in {wanted.source} is not valid", "Mend it there first.")
        held = self._target.baseline.variables[name].source
        if held and held.expires_at:
            cause = f"a temporary value in {held.environment}/{held.name} would win"
            return _not_promotable(name, cause, "Remove that first, or wait until it ends.")
        return None

    def _is_equal(self, name: str, result: ResolvedModule) -> bool:
        forbidden = any(
            diagnostic.code is DiagnosticCode.DEFAULT_USED and diagnostic.variable == name
            for diagnostic in result.result.diagnostics
        )
        source, target = (side.baseline.variables.get(name) for side in (self._source, result))
        if source and target and _is_computed(source):
            return _definition(source) == _definition(target)
        return not forbidden and same_value(source, target)

    def _ways(self, name: str) -> list[Way]:
        variable, holders = (
            self._source.baseline.variables[name],
            self._placer.holders(name, self._wanted.module),
        )
        winner = variable.stack[0].assignment if variable.stack else None
        ways: list[Way] = []
        is_own = winner is not None and winner.source.environment == self._wanted.source
        if (
            holders
            and not is_own
            and not any(self._is_shared(variable_set.settings, name) for variable_set in holders)
        ):
            ways.append(None)
        copy = EntryWrite(merge=False, lasts=True)
        if winner and not isinstance(winner.content, PatchContent):
            copy = EntryWrite(
                copy_of=stored_name_of(winner), copy_at=self._revision, via=self._wanted.source, lasts=True
            )
            ways += [copy, replace(copy, merge=False)] if winner.merge else [copy]
        if variable.value.is_wholly_known and not (variable.value.concealed or _is_computed(variable)):
            ways.append(replace(copy, content=self._literal(variable), merge=False))
        return ways

    def _literal(self, variable: ResolvedVariable) -> JsonContent:
        with refusing(Code.NOT_PROMOTABLE):
            return JsonContent(exact_json.loads(plain_json(variable.value, self._context.limits)))

    def _why_not(self, name: str) -> Diagnostic:
        wanted, source, target = (
            self._wanted,
            *(side.baseline.variables[name] for side in (self._source, self._target)),
        )
        if target.source and target.source.tier is Tier.ENFORCED:
            cause = f"the enforced set {target.source.environment}/{target.source.name} decides it"
            return _not_promotable(name, cause, "Change it there, or leave it out.")
        if not source.is_assigned and target.source:
            cause = f"{wanted.source} stores no value for it, and that of {wanted.target} can't be taken away"
            return _not_promotable(name, cause, f"It is in {target.source.environment}/{target.source.name}.")
        if _is_computed(source):
            cause = "it is built from an expression and other entries, which differ there"
            return _not_promotable(name, cause, f"Set it in {wanted.target}.")
        if source.value.concealed or target.value.concealed:
            return _not_promotable(
                name, "it is a secret that no single entry holds", f"Set it in {wanted.target}."
            )
        if str(source.declaration.type) != str(target.declaration.type):
            return _not_promotable(name, "the two versions give it different types", "Move the pin first.")
        return _not_promotable(
            name, f"no entry in {wanted.target} would give the same value", "Leave it out."
        )

    def _changes(self, ways: Mapping[str, Way]) -> ChangeSet:
        settings: dict[str, SetSettings | None] = {}
        variables: dict[str, dict[str, Way]] = {}
        for name, way in ways.items():
            for home in self._homes(name, way):
                settings[home.set] = None if home.exists else home.settings
                variables.setdefault(home.set, {})[name] = way
        return ChangeSet(
            sets={
                (self._wanted.target, home): SetWrite(
                    {key: getattr(made, key) for key in RESET_BY_PUT} if made else {}, variables[home]
                )
                for home, made in settings.items()
            }
        )

    def _homes(self, name: str, way: Way) -> Iterator[Placement]:
        holders = self._placer.holders(name, self._wanted.module)
        if way is None:
            yield from (self._placer.named(holder.name) for holder in holders)
        elif holders and holders[0].settings.managed_by and self._is_shared(holders[0].settings, name):
            # Another set would hide the repository's value, and no sync would ever show that.
            cause = f"{holders[0]} is kept in {holders[0].settings.managed_by}"
            raise refusal_of(Code.NOT_PROMOTABLE, [_not_promotable(name, cause, "Change it there.")])
        else:
            yield self._placer.exclusive(name, self._wanted.module)

    def _is_shared(self, settings: SetSettings, name: str) -> bool:
        return self._placer.is_shared(settings, name, self._wanted.module)


def _building_blocks(variable: ResolvedVariable) -> list[Candidate]:
    """The winner, and all that it may build on."""
    builds = [bool(part.assignment and part.assignment.builds_on_lower) for part in variable.stack]
    return list(variable.stack[: builds.index(False) + 1] if False in builds else variable.stack)


def _is_computed(variable: ResolvedVariable) -> bool:
    return any(part.source.reads is not None for part in _building_blocks(variable))


def _definition(variable: ResolvedVariable) -> list[object]:
    """How a computed value is made. That is what is promoted, since its result is the environment's own."""
    return [
        part.source.expr
        or (part.source.identity if part.value.concealed or part.source.reads else part.value)
        for part in _building_blocks(variable)
    ]


def _not_promotable(name: str, cause: str, advice: str) -> Diagnostic:
    return error(DiagnosticCode.NOT_PROMOTABLE, f"{name} cannot be promoted: {cause}", advice, name)
