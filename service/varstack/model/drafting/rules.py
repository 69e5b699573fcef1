"""Drafting a change to the rules."""

from varstack.model.access.grants import Actor, Permission, forbidden
from varstack.model.audit.events import Action, Event
from varstack.model.drafting.write import DraftWrite
from varstack.model.refusals import Code, Reason, RefusalError, refusing
from varstack.model.rules.book import RuleFiles, RuleGroup, RulesWrite

MOST_ADMIN_RULES = 500


def authorise_rules(actor: Actor, change: RulesWrite) -> None:
    """A repository's rules can stop a fetch, so they take the right to write for each pair they cover."""
    for source in filter(None, (change.before, change.after)):
        if not source.managed_by:
            actor.require(Permission.ADMINISTER)
        elif not all(actor.may_write_for(name, modules) for name, modules in source.uses.items()):
            raise forbidden(Permission.WRITE)


def draft_rules(write: DraftWrite) -> None:
    draft = write.draft
    for key, change in write.changes.rules.items():
        source = change.after or change.before
        subject = source.managed_by if source and source.managed_by else key
        if write.snapshot.rules().source(key) != change.before:
            detail = f"Another write has changed the rules of {subject}."
            raise RefusalError(Code.ETAG_MISMATCH, detail, reason=Reason.COLLISION)
        with refusing(Code.INVALID_FILE):
            group = RuleGroup.parse(change.after, draft.stamp, write.limits) if change.after else None
        draft.change_rules(key, group)
        action = Action.RULES_PUT if change.after else Action.RULES_DELETE
        write.events.append(
            Event(action, subject=subject, before=_audited(change.before), after=_audited(change.after))
        )
    groups = draft.rules().groups.values() if write.changes.rules else ()
    if sum(not group.source.managed_by for group in groups) > MOST_ADMIN_RULES:
        raise RefusalError(
            Code.LIMIT_EXCEEDED, f"There may be {MOST_ADMIN_RULES} rules beside the repositories'."
        )


def _audited(source: RuleFiles | None) -> object:
    return source and {"files": source.files}
