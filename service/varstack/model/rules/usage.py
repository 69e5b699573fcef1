"""Where rules apply: the pairs of each, the rules that have none, and the pairs that a change takes away."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.suggestions import nearest
from varstack.model.dependencies import InputReader, Pair
from varstack.model.environments.environment import Environment
from varstack.model.refusals import Code, RefusalError
from varstack.model.rules.rule import PairRules, Rule, RuleId
from varstack.model.state import State

# The variables of the module as the environment uses it, or None if they aren't known.
VariablesOf = Callable[[Environment, str], Collection[str] | None]


class LostRule(NamedTuple):
    """A rule that applied to a pair, and doesn't any more. `name` is what it reads and the pair lacks."""

    rule: Rule
    environment: str
    module: str
    name: str | None


class RuleUsage:
    """Tells which rules apply to which pairs of one state. It loads only the modules that a rule covers."""

    def __init__(self, state: State, variables_of: VariablesOf | None = None) -> None:
        self._state, self._reader = state, InputReader(state)
        self._variables_of = variables_of or self._stored_variables
        self._stored: dict[tuple[str, str], Collection[str] | None] = {}

    def pairs(self, environments: Iterable[Environment]) -> dict[RuleId, list[Pair]]:
        """The pairs of each rule that has any."""
        pairs: dict[RuleId, list[Pair]] = {}
        for environment in environments:
            for module in environment.settings.uses:
                for rule in self._applying(environment, module):
                    pairs.setdefault(rule.id, []).append((environment.name, module))
        return pairs

    def unused(self, rules: Iterable[Rule], environments: Iterable[Environment]) -> list[Diagnostic]:
        """A warning for each of the rules that applies nowhere, in their order."""
        unused = {rule.id: rule for rule in rules}
        declared: dict[RuleId, set[str]] = {}
        pairs = ((user, module) for user in environments for module in user.settings.uses)
        for environment, module in pairs:
            if not unused:
                break
            covering = self._covering(environment, module)
            if candidates := [rule for rule in covering.rules if rule.id in unused]:
                variables = self._variables_of(environment, module)
                for rule in candidates:
                    declared.setdefault(rule.id, set()).update(variables or ())
                for rule in candidates if variables is None else covering.applying_to(variables):
                    unused.pop(rule.id, None)
        return [_unused_warning(rule, declared.get(rule.id)) for rule in unused.values()]

    def lost_since(self, earlier: "RuleUsage", environments: Collection[str]) -> Iterator[LostRule]:
        """What applied earlier and doesn't now, where both the rule and the pair are still there.

        A rule whose own globs were changed to leave a pair out has not lost it.
        """
        current = {_key(rule): rule for rule in self._state.rules()}
        before = earlier._state.environments(environments)
        for name, environment in sorted(self._state.environments(before).items()):
            for module in sorted(environment.settings.uses.keys() & before[name].settings.uses.keys()):
                applied = earlier._applying(before[name], module)
                if not applied or earlier._variables_of(before[name], module) is None:
                    continue
                applying = set(map(_key, self._applying(environment, module)))
                for old in applied:
                    if _key(old) in applying or not (rule := current.get(_key(old))):
                        continue
                    missing = self._missing_name(rule, environment, module)
                    if missing or (rule.environments, rule.modules) == (old.environments, old.modules):
                        yield LostRule(rule, name, module, missing)

    def _missing_name(self, rule: Rule, environment: Environment, module: str) -> str | None:
        """A name that the rule reads and the pair lacks. None if the rule doesn't cover the pair."""
        covering = self._covering(environment, module)
        if all(other.id != rule.id for other in covering.rules):
            return None
        variables = rule.variables.difference(self._variables_of(environment, module) or ())
        outputs = [written for written, name in rule.outputs.items() if name in covering.missing_outputs]
        return f"var.{min(variables)}" if variables else str(outputs[0])

    def _covering(self, environment: Environment, module: str) -> PairRules:
        own, across = (self._reader.rules(environment.name, module, kind) for kind in (False, True))
        return PairRules(own.rules + across.rules, None, own.outputs + across.outputs)

    def _applying(self, environment: Environment, module: str) -> Collection[Rule]:
        covering = self._covering(environment, module)
        variables = self._variables_of(environment, module) if covering.rules else None
        return covering.rules if variables is None else covering.applying_to(variables)

    def _stored_variables(self, environment: Environment, module: str) -> Collection[str] | None:
        """None for a version that no longer loads, so that a write can still replace it."""
        key = module, environment.version_of(module)
        if key not in self._stored:
            try:
                self._stored[key] = self._state.module(self._state.require_module_version(*key)).variables
            except RefusalError as refusal:
                if refusal.code is not Code.INVALID_MODULE:
                    raise
                self._stored[key] = None
        return self._stored[key]


def _key(rule: Rule) -> tuple[str | None, str]:
    """What stays the same when a rule is edited."""
    return rule.id.managed_by, rule.name


def _unused_warning(rule: Rule, declared: set[str] | None) -> Diagnostic:
    suggestion = None
    if declared is None:
        detail = "No used module matches its environments and modules."
    elif missing := sorted(rule.variables - declared):
        detail, suggestion = f"No module that it covers declares {missing[0]}.", nearest(missing[0], declared)
    else:
        detail = "No module that it covers has every variable and output that it reads."
    summary, code = f'the rule "{rule.name}" applies nowhere', DiagnosticCode.RULE_UNUSED
    return Diagnostic(
        Severity.WARNING, code, summary, detail, range=rule.range, suggestion=suggestion, rule=rule.name
    )
