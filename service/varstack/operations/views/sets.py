"""Views of sets and their entries."""

from datetime import datetime
from typing import Any

from msgspec import UNSET, Raw, UnsetType

from varstack.engine.diagnostics import Tier
from varstack.engine.resolution.inputs import (
    Edit,
    ExprContent,
    HclContent,
    JsonContent,
    PatchContent,
    PatchOperation,
    RawContent,
)
from varstack.model.changes.patches import pointer_of
from varstack.model.sets.entries import PLACEHOLDER, Entry, EntryContent, Purged, SecretRef
from varstack.model.sets.variable_set import VariableSet
from varstack.operations.views.base import View, encode


class EditView(View, frozen=True):
    """One step of RFC 6902."""

    op: PatchOperation
    path: str
    value: Raw | UnsetType = UNSET


class EntryView(View, frozen=True, kw_only=True):
    """It has one of `value`, `hcl`, `raw`, `expr`, `patch` and `secret_ref`, unless it is `redacted`.

    Only a temporary entry has a `patch`, which is laid over the value beneath it.
    """

    value: Raw | UnsetType = UNSET
    hcl: str | None = None
    raw: str | None = None
    expr: str | None = None
    secret_ref: SecretRef | None = None
    patch: list[EditView] | None = None
    redacted: bool = False
    purged: bool = False
    placeholder: bool = False
    sensitive: bool
    description: str
    merge: bool
    revision: int
    actor: str
    at: datetime
    file: str | None = None
    expires_at: datetime | None = None
    promote: bool = True


class SetView(View, frozen=True):
    """No `modules` means that it applies to all. `managed_by` is the repository that keeps it."""

    environment: str
    name: str
    description: str
    tier: Tier
    rank: int
    modules: tuple[str, ...]
    inheritable: bool
    variables: dict[str, EntryView]
    revision: int
    actor: str
    at: datetime
    managed_by: str | None = None


def entry_view(entry: Entry, sensitive: bool, reveal: bool = False) -> EntryView:
    return EntryView(
        **_content(entry.content, hidden=sensitive and not reveal),
        sensitive=sensitive,
        description=entry.description,
        merge=entry.merge,
        revision=entry.stamp.revision,
        actor=entry.stamp.actor,
        at=entry.stamp.at,
        file=entry.file,
        expires_at=entry.expires_at,
        promote=entry.promote,
    )


def set_view(variable_set: VariableSet, reveal: bool = False) -> SetView:
    settings, stamp = variable_set.settings, variable_set.stamp
    return SetView(
        variable_set.environment,
        variable_set.name,
        settings.description,
        settings.tier,
        settings.rank,
        settings.modules,
        settings.inheritable,
        {
            name: entry_view(entry, name in variable_set.sensitive, reveal)
            for name, entry in variable_set.entries.items()
        },
        stamp.revision,
        stamp.actor,
        stamp.at,
        settings.managed_by,
    )


def _content(content: EntryContent | Purged, hidden: bool) -> dict[str, Any]:
    match content:
        case Purged():
            return {"redacted": True, "purged": True}
        case SecretRef() if content == PLACEHOLDER:
            return {"redacted": True, "placeholder": True}
        case SecretRef():
            return {"secret_ref": content}
        case _ if hidden:
            return {"redacted": True}
        case JsonContent(data):
            return {"value": Raw(encode(data))}
        case HclContent(text):
            return {"hcl": text}
        case RawContent(text):
            return {"raw": text}
        case ExprContent(text):
            return {"expr": text}
        case PatchContent(edits):
            return {"patch": list(map(_edit_view, edits))}


def _edit_view(edit: Edit) -> EditView:
    value = UNSET if edit.operation is PatchOperation.REMOVE else Raw(encode(edit.data))
    return EditView(edit.operation, pointer_of(edit.path), value)
