"""The rules, with the values that fail them, and the lints. An admin edits a rule here."""

from collections import defaultdict
from functools import partial

from flask import Response
from msgspec.structs import replace

from varstack.api.parsing import load
from varstack.api.routing import PathNames
from varstack.api.schemas import fields
from varstack.api.schemas.common import PageQuery
from varstack.api.schemas.rules import RuleTextBody
from varstack.console.attempts import attempt, creating, onward
from varstack.console.confirming import Confirmation
from varstack.console.flashes import Flash
from varstack.console.forms import Form
from varstack.console.rendering import page, url
from varstack.console.routing import WHOLE, Pages
from varstack.console.suggestions import filter_suggestions
from varstack.model.access.grants import Permission
from varstack.model.changes.options import WriteOptions
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging
from varstack.operations.resolution.lints import lint
from varstack.operations.resolution.statuses import status
from varstack.operations.rules import managing
from varstack.operations.views.diagnostics import DiagnosticView
from varstack.operations.views.rules import RuleView
from varstack.operations.views.writes import Written

pages = Pages()
_MODULES_PER_PAGE = 25
_EXAMPLE = """rule "production_is_redundant" {
  environments  = ["prod*"]
  condition     = var.replicas >= 3
  error_message = "Production needs three replicas."
}
"""


class LintsQuery(PageQuery):
    environment = fields.name(load_default=None)
    module = fields.name(load_default=None)


@pages.view("/rules", PageQuery)
def rule_list(context: RequestContext, paging: Paging) -> Response:
    rules = managing.list_rules(context, paging)
    listing = status(context, WHOLE if rules.items else Paging(limit=1))
    failures: defaultdict[tuple[str, str], list[DiagnosticView]] = defaultdict(list)
    for item in listing.items:
        for diagnostic in item.diagnostics:
            if diagnostic.rule and diagnostic.range and diagnostic.severity != "info":
                placed = replace(diagnostic, environment=item.environment, module=item.module)
                failures[diagnostic.rule, diagnostic.range.file].append(placed)
    return page("rules", rules=rules, failures=failures, cut_short=bool(rules.items and listing.next))


@pages.view("/lints", LintsQuery)
def lint_list(
    context: RequestContext, paging: Paging, environment: str | None, module: str | None
) -> Response:
    modules = lint(context, Paging(_MODULES_PER_PAGE, paging.cursor), environment, module)
    return page("lints", modules=modules, suggestions=filter_suggestions(context, ()))


@pages.form("/new-rule")
def new_rule(context: RequestContext, form: Form | None) -> Response:
    context.actor.require(Permission.ADMINISTER)
    return _editor(context, form or Form({"name": "production_is_redundant", "text": _EXAMPLE}), form, None)


@pages.form("/rules/<name>/edit")
def edit_rule(context: RequestContext, form: Form | None, name: str) -> Response:
    context.actor.require(Permission.ADMINISTER)
    current = managing.get_rule(context, name, None)
    return _editor(context, form or Form({"text": current.text}), form, current)


@pages.form("/rules/<name>/delete")
def delete_rule(context: RequestContext, form: Form | None, name: str) -> Response:
    context.actor.require(Permission.ADMINISTER)
    managing.get_rule(context, name, None)
    write = partial(managing.delete_rule, context, name)
    return Confirmation("record_delete", write, "rule_list", {}, Flash.DELETED).answer(
        form, name=name, noun="rule", back=url("rule_list"), consequence="No value is held to it any more."
    )


def _editor(context: RequestContext, typed: Form, form: Form | None, current: RuleView | None) -> Response:
    name = current.name if current else typed["name"].strip()

    def write(options: WriteOptions) -> Written[RuleView]:
        load(PathNames(), {"name": name})
        text = load(RuleTextBody(), {"text": typed["text"]})["text"]
        return managing.put_rule(context, name, text, options if current else creating(options))

    tried = attempt(form, write)
    if tried.saved:
        return onward(tried, "rule_list")
    return page("rule_editor", tried.status, attempt=tried, form=typed, current=current)
