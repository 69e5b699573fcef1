"""The last step of a write, under the lock: its rows, its audit and its events for webhooks."""

from varstack.operations.changes.check import Check
from varstack.operations.changes.pending import PendingWrite
from varstack.operations.review.saving import open_proposal, oversight_of, save_decision
from varstack.operations.sets.copy_log import log_copies
from varstack.operations.webhooks.outbox import announce
from varstack.store.access.tokens import end_token, save_token
from varstack.store.state.records import save_record
from varstack.store.state.saving import save_draft
from varstack.store.state.syncs import save_sync
from varstack.store.state.transaction import Transaction
from varstack.store.webhooks import WEBHOOKS, forget_webhook


def save(transaction: Transaction, write: PendingWrite, check: Check) -> None:
    changes = write.changes
    if write.is_proposal:
        announce(transaction, write, open_proposal(transaction, write, check))
        return
    if changes.sync:
        save_sync(transaction, changes.sync, makes_revision=bool(write.events))
    if not (write.events or changes.proposal):
        return
    decided = save_decision(transaction, write, check, changes.proposal) if changes.proposal else None
    log_copies(write)
    save_draft(transaction, write.draft)
    for record in changes.records:
        save_record(transaction, record.kind, record.name, record.content)
        if record.kind == WEBHOOKS.kind and record.content is None:
            forget_webhook(transaction.connection, record.name)
    for token in changes.tokens:
        if token.hashed:
            save_token(transaction, token.holder, token.hashed)
        else:
            end_token(transaction, token.holder.id)
    announce(transaction, write, decided)
    transaction.commit(write.events, write.options.message, write.options.is_forced, oversight_of(write))
