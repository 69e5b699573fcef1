"""Finding the rules that apply to no pair."""

from collections.abc import Callable, Collection, Iterable, Iterator

from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import Diagnostic, Severity
from varstack.engine.suggestions import nearest
from varstack.model.dependencies import InputReader
from varstack.model.environments.environment import Environment
from varstack.model.rules.rule import Rule


def unused_rules(
    rules: Iterable[Rule],
    reader: InputReader,
    environments: Iterable[Environment],
    variables_of: Callable[[Environment, str], Collection[str] | None],
) -> Iterator[Diagnostic]:
    """A warning for each of the rules that applies nowhere. `variables_of` is None for an unknown module."""
    unused = {rule.id: rule for rule in rules}
    declared: dict[str, set[str]] = {}
    pairs = ((environment, module) for environment in environments for module in environment.settings.uses)
    for environment, module in pairs:
        if not unused:
            return
        for across_pairs in (False, True):
            covering = reader.rules(environment.name, module, across_pairs)
            if candidates := [rule for rule in covering.rules if rule.id in unused]:
                variables = variables_of(environment, module)
                for rule in candidates:
                    declared.setdefault(rule.name, set()).update(variables or ())
                for rule in candidates if variables is None else covering.applying_to(variables):
                    unused.pop(rule.id, None)
    for rule in unused.values():
        yield _warning(rule, declared.get(rule.name))


def _warning(rule: Rule, declared: set[str] | None) -> Diagnostic:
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
