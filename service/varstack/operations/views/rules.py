"""Views of rules."""

from datetime import datetime

from varstack.engine.diagnostics import Range, Severity
from varstack.model.rules.book import RuleGroup
from varstack.model.rules.rule import Rule, RuleKind
from varstack.operations.views.base import View
from varstack.operations.views.diagnostics import DiagnosticView


class RuleView(View, frozen=True):
    """One rule. `managed_by` is its repository, or null for an admin's. `range` is that of its expression."""

    name: str
    managed_by: str | None
    kind: RuleKind
    severity: Severity
    environments: tuple[str, ...]
    modules: tuple[str, ...]
    text: str
    range: Range
    revision: int
    actor: str
    at: datetime


class ListedRule(RuleView, frozen=True):
    """A rule, with how many `pairs` it applies to in the environments that the caller may see.

    `diagnostics` has `rule_unused` if it applies in no environment at all.
    """

    pairs: int
    diagnostics: list[DiagnosticView]


def rule_view(group: RuleGroup, rule: Rule) -> RuleView:
    managed_by, name, kind, severity = rule.id
    text, stamp = rule.text if managed_by else group.source.files[rule.range.file], group.stamp
    return RuleView(
        name,
        managed_by,
        kind,
        severity,
        rule.environments,
        rule.modules,
        text,
        rule.range,
        stamp.revision,
        stamp.actor,
        stamp.at,
    )
