"""Reading all the rules, and saving and deleting an admin's. A repository's come with its sync."""

from collections.abc import Callable

from msgspec.structs import asdict

from varstack.model.access.grants import Permission
from varstack.model.changes.change_set import ChangeSet
from varstack.model.changes.options import WriteOptions, collided
from varstack.model.refusals import Code, RefusalError, refusing
from varstack.model.rules.book import RuleFiles, RulesWrite, repository_key
from varstack.model.rules.parsing import parse_rules
from varstack.model.rules.usage import RuleUsage
from varstack.model.state import State
from varstack.operations.changes.apply import WriteTarget, apply
from varstack.operations.context import RequestContext
from varstack.operations.paging import Paging, Word
from varstack.operations.views.base import Page
from varstack.operations.views.diagnostics import diagnostic_views
from varstack.operations.views.rules import ListedRule, RuleView, rule_view
from varstack.operations.views.writes import Nothing, Written
from varstack.store.state.snapshot import Snapshot


def list_rules(context: RequestContext, paging: Paging) -> Page[ListedRule]:
    """The rules by name. Whoever may read an environment may read all, since any may refuse a write."""
    context.actor.require(Permission.READ)
    start = paging.after(tuple[Word, Word], ("", ""))
    snapshot = context.snapshot
    book, usage = snapshot.rules(), RuleUsage(snapshot)
    environments = list(snapshot.all_environments()) if book.groups else []
    visible = {user.name for user in environments if context.actor.may(Permission.READ, user.name)}
    pairs = usage.pairs(environments)
    unused = [rule for rule in book if rule.id not in pairs]
    warnings = dict(zip(unused, usage.unused(unused, environments), strict=True))
    views = (
        ListedRule(
            **asdict(rule_view(group, rule)),
            pairs=sum(environment in visible for environment, _ in pairs.get(rule.id, ())),
            diagnostics=diagnostic_views([warnings[rule]] if rule in warnings else []),
        )
        for group in book.groups.values()
        for rule in group.rules
    )
    return paging.page(
        sorted((view for view in views if _place(view) > start), key=_place), _place, lambda view: view
    )


def get_rule(context: RequestContext, name: str, managed_by: str | None) -> RuleView:
    context.actor.require(Permission.READ)
    return _require(context.snapshot, name, managed_by)


def put_rule(context: RequestContext, name: str, text: str, options: WriteOptions) -> Written[RuleView]:
    context.actor.require(Permission.ADMINISTER)
    source = RuleFiles({f"<rule {name}>": text})
    with refusing(Code.INVALID_FILE):
        names = [rule.name for rule in parse_rules(source.files, context.limits)]
    if names != [name]:
        detail = f'The text must be one block, which begins with rule "{name}". It has {len(names)}'
        raise RefusalError(Code.INVALID_FILE, f"{detail}{f', named {names[0]}' if len(names) == 1 else ''}.")

    def revision(snapshot: Snapshot) -> int | None:
        group = snapshot.rules().groups.get(name)
        return group.stamp.revision if group else None

    target = WriteTarget(revision, lambda write: _require(write.draft, name))
    return apply(context, _builder(name, source, options), options, target)


def delete_rule(context: RequestContext, name: str, options: WriteOptions) -> Written[Nothing]:
    context.actor.require(Permission.ADMINISTER)
    target = WriteTarget(lambda snapshot: _require(snapshot, name).revision, lambda _: Nothing())
    return apply(context, _builder(name, None, options), options, target)


def _builder(name: str, after: RuleFiles | None, options: WriteOptions) -> Callable[[Snapshot], ChangeSet]:
    def build(snapshot: Snapshot) -> ChangeSet:
        stored = snapshot.rules().groups.get(name)
        if stored and options.based_on is not None and stored.stamp.revision > options.based_on:
            raise collided([], options.based_on)
        before = stored.source if stored else None
        return ChangeSet(
            rules={} if before == after else {name: RulesWrite(before, after)}, judged_together=True
        )

    return build


def _require(state: State, name: str, managed_by: str | None = None) -> RuleView:
    book = state.rules()
    group = book.groups.get(repository_key(managed_by) if managed_by else name)
    if group and (rule := next((rule for rule in group.rules if rule.name == name), None)):
        return rule_view(group, rule)
    keeper = next((rule.id.managed_by for rule in book if rule.name == name and rule.id.managed_by), None)
    hint = f" {keeper} keeps one of that name in its files." if keeper else ""
    raise RefusalError(Code.NOT_FOUND, f'There is no rule "{name}" of {managed_by or "an admin"}.{hint}')


def _place(view: RuleView) -> tuple[str, str]:
    return view.name, view.managed_by or ""
