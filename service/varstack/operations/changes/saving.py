"""The last step of a write, under the lock: its rows, its audit and its events for webhooks."""

from collections import defaultdict

from varstack.engine.diagnostics import SourceKind
from varstack.model.audit.reads import Origin, Origins, Read, ReadAction
from varstack.model.refusals import Code, RefusalError
from varstack.model.sets.entries import StoredName
from varstack.operations.changes.check import CheckResult
from varstack.operations.changes.outbox import announce
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.changes.proposals import open_proposal, oversight_of, save_decision
from varstack.store.access.tokens import end_token, save_token
from varstack.store.state.outputs import destroy_output_keys, save_publication
from varstack.store.state.records import RULE_FILES, save_record
from varstack.store.state.saving import save_draft
from varstack.store.state.syncs import save_sync
from varstack.store.state.transaction import Transaction
from varstack.store.webhooks import WEBHOOKS, forget_webhook


def save(transaction: Transaction, write: PendingWrite, check: CheckResult) -> None:
    changes = write.changes
    if write.is_proposal:
        announce(transaction, write, open_proposal(transaction, write, check))
        return
    if changes.sync:
        save_sync(transaction, changes.sync, makes_revision=bool(write.events))
    if changes.publication and not save_publication(transaction, changes.publication):
        detail = "Newer outputs were published since this run began, and they stay as they are."
        raise RefusalError(Code.OUTPUTS_OUTDATED, detail)
    if not (write.events or changes.proposal):
        return
    decided = save_decision(transaction, write, check, changes.proposal) if changes.proposal else None
    _log_copies(write)
    save_draft(transaction, write.draft)
    if changes.outputs_purge:
        destroy_output_keys(transaction, changes.outputs_purge)
    for record in changes.records:
        save_record(transaction, record.kind, record.name, record.content)
        if record.kind == WEBHOOKS.kind and record.content is None:
            forget_webhook(transaction.connection, record.name)
    for key, rules in changes.rules.items():
        save_record(
            transaction, RULE_FILES.kind, key, RULE_FILES.encode(rules.after) if rules.after else None
        )
    for token in changes.tokens:
        if token.hashed:
            save_token(transaction, token.holder, token.hashed)
        else:
            end_token(transaction, token.holder.id)
    announce(transaction, write, decided)
    transaction.commit(write.events, write.options.message, write.options.is_forced, oversight_of(write))


def _log_copies(write: PendingWrite) -> None:
    """Log each value that is copied out of its environment as a read there."""
    leaving: defaultdict[str, dict[StoredName, bool]] = defaultdict(dict)
    for event in write.events:
        for change in event.changes:
            origin = change.after.copied_from if change.after and change.after is not change.before else None
            if origin and event.environment and event.set and origin.environment != event.environment:
                copy = write.draft.require_set(event.environment, event.set)
                leaving[origin.environment][origin] = change.variable in copy.sensitive
    for environment, is_secret in leaving.items():
        origins = Origins(
            {name.variable: Origin(SourceKind.SET, environment, name.set) for name in is_secret}
        )
        read = Read(
            at=write.draft.stamp.at,
            author=write.context.author,
            action=ReadAction.SET_COPY,
            environment=environment,
            module=None,
            version=None,
            revision=write.snapshot.revision,
            revealed=any(is_secret.values()),
            valid=True,
            origins=origins,
        )
        write.context.store.read_log.record(read)
