"""Saving a draft's changes as rows."""

import msgspec
from sqlalchemy import ColumnElement, select, tuple_, update

from varstack.model.changes.draft import Draft, Upload
from varstack.model.environments.environment import Environment
from varstack.model.sets.entries import Entry, Purged, StoredName, encode_content
from varstack.model.sets.variable_set import VariableSet, changed_entries
from varstack.store.database.connections import in_batches
from varstack.store.runs.inputs import purge_inputs
from varstack.store.state.outputs import end_outputs, save_expression_reads, save_outputs
from varstack.store.state.proposals import slots_holding
from varstack.store.state.rows import entry_place, module_place
from varstack.store.state.tables import (
    FOREVER,
    declarations,
    entries,
    environments,
    module_versions,
    parents,
    sealed,
    sensitive_names,
    sets,
)
from varstack.store.state.transaction import Transaction


def save_draft(transaction: Transaction, draft: Draft) -> None:
    for upload in draft.uploads.values():
        _save_upload(transaction, upload)
    for name, environment in draft.changed_environments.items():
        _save_environment(transaction, name, environment)
    for (owner, name), after in draft.changed_sets.items():
        _save_set(transaction, owner, name, draft.base.variable_set(owner, name), after)
    save_expression_reads(transaction, draft)
    for pair, published in draft.changed_outputs.items():
        save_outputs(transaction, pair, draft.base.outputs(*pair), published)
    for marked in draft.newly_sensitive:
        transaction.add(
            sensitive_names, environment=marked.environment, set_name=marked.set, variable=marked.variable
        )
    for purged in draft.purged | draft.purged_pasts:
        purge_inputs(transaction, purged)
    for purged in draft.purged:
        _destroy_keys(transaction, purged)
    for purged in draft.purged_pasts:
        _destroy_keys(transaction, purged, entries.c.until < FOREVER)
    for purged, entry, until in draft.purged_versions:
        _destroy_keys(transaction, purged, entries.c.revision == entry.stamp.revision, proposed_by=until)


def _destroy_keys(
    transaction: Transaction, name: StoredName, *conditions: ColumnElement[bool], proposed_by: int = FOREVER
) -> None:
    """Make these versions unreadable for good, and those that were proposed by that revision.

    The chain needs the ciphertext, so only the keys go.
    """
    transaction.purges = True
    slots = select(entries.c.revision, entries.c.slot).where(
        entries.c.environment == name.environment,
        entries.c.set_name == name.set,
        entries.c.variable == name.variable,
        *conditions,
    )
    for held in (slots, slots_holding(name, proposed_by)):
        statement = update(sealed).where(tuple_(sealed.c.revision, sealed.c.slot).in_(held))
        transaction.connection.execute(statement.values(key_id=None, wrapped_key=None))


def _save_upload(transaction: Transaction, upload: Upload) -> None:
    names = {"module": upload.version.module, "version": upload.version.version}
    slot = transaction.seal(msgspec.msgpack.encode(upload.files), module_place(upload.version))
    transaction.add(
        module_versions, **names, slot=slot, path=upload.version.path or None, dialect=upload.version.dialect
    )
    for name, declared in upload.module.variables.items():
        transaction.add(
            declarations, **names, variable=name, sensitive=declared.sensitive, ephemeral=declared.ephemeral
        )


def _save_environment(transaction: Transaction, name: str, after: Environment | None) -> None:
    transaction.end(environments, environments.c.name == name)
    transaction.end(parents, parents.c.child == name)
    if after:
        transaction.add(
            environments,
            name=name,
            settings=msgspec.to_builtins(after.settings),
            expires_at=transaction.expiry(after.settings.expires_at),
        )
        for parent in after.settings.inherits:
            transaction.add(parents, child=name, parent=parent)
    else:
        end_outputs(transaction, [name])


def _save_set(
    transaction: Transaction, owner: str, name: str, before: VariableSet | None, after: VariableSet | None
) -> None:
    if before:
        transaction.end(sets, sets.c.environment == owner, sets.c.name == name)
    if after:
        transaction.add(sets, environment=owner, name=name, settings=msgspec.to_builtins(after.settings))
    changes = changed_entries(before, after)
    for batch in in_batches([change.variable for change in changes if change.before]):
        transaction.end(
            entries, entries.c.environment == owner, entries.c.set_name == name, entries.c.variable.in_(batch)
        )
    for change in changes:
        if change.after:
            _save_entry(transaction, StoredName(owner, name, change.variable), change.after)


def _save_entry(transaction: Transaction, name: StoredName, entry: Entry) -> None:
    assert not isinstance(entry.content, Purged), "a purged entry is refused before it is drafted"
    transaction.add(
        entries,
        environment=name.environment,
        set_name=name.set,
        variable=name.variable,
        slot=transaction.seal(encode_content(entry.content), entry_place(name)),
        description=entry.description,
        merge=entry.merge,
        file=entry.file,
        expires_at=transaction.expiry(entry.expires_at),
        promote=None if entry.promote else False,
        original=entry.original,
        renamed_from=entry.renamed_from,
        copied_from=entry_place(entry.copied_from) if entry.copied_from else None,
    )
