"""The stored form of a frozen change. Each entry is apart, so that a purge can destroy just that one."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import msgspec

from varstack.model.audit.events import Action
from varstack.model.changes.change_set import ChangeSet, ModuleWrite, Purge
from varstack.model.changes.environment_write import EnvironmentWrite
from varstack.model.changes.set_write import EntryWrite, SetWrite
from varstack.model.repositories.records import SyncWrite
from varstack.model.rules.book import RulesWrite
from varstack.model.sets.entries import StoredName, decode_content, encode_content
from varstack.model.sets.variable_set import SetSettings


class _SetOutline(msgspec.Struct):
    settings: dict[str, Any]
    removed: list[str]
    action: Action | None


class _Outline(msgspec.Struct):
    modules: Mapping[str, ModuleWrite]
    environments: Mapping[str, EnvironmentWrite | None]
    sets: list[tuple[str, str, _SetOutline | None]]
    purges: tuple[Purge, ...]
    judged_together: bool
    sync: SyncWrite | None
    rules: Mapping[str, RulesWrite] = {}


def written_entries(changes: ChangeSet) -> dict[StoredName, EntryWrite]:
    return {
        StoredName(*place, variable): entry
        for place, change in changes.sets.items()
        if change
        for variable, entry in change.variables.items()
        if entry
    }


def encode_outline(changes: ChangeSet) -> bytes:
    """Encode a change without its `written_entries`."""
    sets = [(*place, _set_outline(change) if change else None) for place, change in changes.sets.items()]
    return msgspec.msgpack.encode(
        _Outline(
            changes.modules,
            changes.environments,
            sets,
            changes.purges,
            changes.judged_together,
            changes.sync,
            changes.rules,
        )
    )


def encode_entry(entry: EntryWrite) -> bytes:
    assert not entry.patch, "a frozen entry has its whole content"
    given = {
        entry_field.name: getattr(entry, entry_field.name)
        for entry_field in fields(entry)
        if entry_field.name != "patch"
    }
    return msgspec.msgpack.encode(given | {"content": entry.content and encode_content(entry.content)})


def decode_changes(outline: bytes, entries: Mapping[StoredName, bytes]) -> ChangeSet:
    kept = msgspec.msgpack.decode(outline, type=_Outline)
    variables: dict[tuple[str, str], dict[str, EntryWrite | None]] = {
        (owner, name): dict.fromkeys(set_outline.removed)
        for owner, name, set_outline in kept.sets
        if set_outline
    }
    for stored, encoded in entries.items():
        variables[stored.environment, stored.set][stored.variable] = _entry(encoded)
    sets = {
        (owner, name): SetWrite(
            _settings(set_outline.settings), variables[owner, name], action=set_outline.action
        )
        if set_outline
        else None
        for owner, name, set_outline in kept.sets
    }
    return ChangeSet(
        kept.modules,
        kept.environments,
        sets,
        kept.purges,
        judged_together=kept.judged_together,
        sync=kept.sync,
        rules=kept.rules,
    )


def _set_outline(change: SetWrite) -> _SetOutline:
    removed = [variable for variable, entry in change.variables.items() if entry is None]
    return _SetOutline(dict(change.settings), removed, change.action)


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    typed = msgspec.convert(given, SetSettings)
    return {name: getattr(typed, name) for name in given}


def _entry(encoded: bytes) -> EntryWrite:
    given = msgspec.msgpack.decode(encoded)
    given["content"] = given["content"] and decode_content(given["content"])
    given["copy_of"] = given["copy_of"] and StoredName(*given["copy_of"])
    return EntryWrite(**given)
