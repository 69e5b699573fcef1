"""Drafting a publication of outputs, and a purge of them."""

from varstack.model.audit.events import Action, Event
from varstack.model.drafting.write import DraftWrite
from varstack.model.outputs.outputs import NULL_OUTPUT, NoValue, OutputsPurge, Publication, StoredOutput
from varstack.model.refusals import Code, RefusalError


def draft_publication(write: DraftWrite, publication: Publication) -> None:
    """An output that stays the same keeps its revision, so its readers need no apply."""
    pair, draft = (publication.environment, publication.module), write.draft
    draft.require_environment(publication.environment)
    before, secret = write.snapshot.outputs(*pair), write.catalogue.outputs_ever(*pair)
    # Terraform leaves a null output out, so only a withdrawal takes one away.
    after = {name: output for name, output in before.items() if output.content == NULL_OUTPUT}
    after = after if publication.outputs else {}
    for name, given in publication.outputs.items():
        old, sensitive = before.get(name), given.sensitive or secret.get(name, False)
        is_same = old and (old.content, old.sensitive) == (given.content, sensitive)
        new = StoredOutput(given.content, sensitive, draft.stamp, publication.run)
        after[name] = old if old and is_same else new
    if after == before:
        return
    draft.changed_outputs[pair] = dict(sorted(after.items()))
    names = {
        "added": sorted(after.keys() - before.keys()),
        "changed": sorted(name for name in before.keys() & after.keys() if before[name] is not after[name]),
        "removed": sorted(before.keys() - after.keys()),
    }
    action = Action.OUTPUTS_PUBLISH if after else Action.OUTPUTS_WITHDRAW
    told = {kind: listed for kind, listed in names.items() if listed}
    write.events.append(Event(action, pair[0], module=pair[1], subject=publication.run, after=told))


def draft_outputs_purge(write: DraftWrite, purge: OutputsPurge) -> None:
    """Draft a purge. The outputs may have been withdrawn, or their environment deleted."""
    pair = purge.environment, purge.module
    if unknown := sorted(set(purge.names) - write.catalogue.outputs_ever(*pair).keys()):
        detail = f"{purge.module} never published {', '.join(unknown)} in {pair[0]}. Nothing was purged."
        raise RefusalError(Code.INVALID_REQUEST, detail)
    before = write.snapshot.outputs(*pair)
    if not (purge.keep_current or before.keys().isdisjoint(purge.names)):
        gone = StoredOutput(NoValue.NOT_SENT, True, write.draft.stamp)
        write.draft.changed_outputs[pair] = {
            name: gone if name in purge.names else output for name, output in before.items()
        }
    told = {"purged": sorted(set(purge.names)), "keep_current": purge.keep_current}
    write.events.append(Event(Action.OUTPUTS_PURGE, pair[0], module=pair[1], after=told))
