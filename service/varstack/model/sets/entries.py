"""An entry: what a set holds for one variable name."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from varstack.engine.resolution.inputs import (
    Edit,
    ExprContent,
    HclContent,
    JsonContent,
    PatchContent,
    PatchOperation,
    RawContent,
)
from varstack.model import exact_json
from varstack.model.stamps import Stamp


@dataclass(frozen=True, slots=True)
class SecretRef:
    """The address of a secret in an outside store. With no `key`, its whole text is meant."""

    store: str
    path: str
    key: str | None = None
    version: int | str | None = None


# A secret that is known to exist, but that nobody has given yet. As a reference, it leads nowhere.
PLACEHOLDER = SecretRef("", "")


@dataclass(frozen=True, slots=True)
class Purged:
    """What is left of a value whose key was destroyed."""


WholeValue = JsonContent | HclContent | RawContent
Literal = WholeValue | ExprContent | PatchContent
EntryContent = Literal | SecretRef


class StoredName(NamedTuple):
    """A variable name in one set. Sensitivity and purges hold for all its versions."""

    environment: str
    set: str
    variable: str

    def __str__(self) -> str:
        return f"{self.variable} in {self.environment}/{self.set}"


@dataclass(frozen=True, slots=True)
class Entry:
    """What a set holds for one name.

    `file` is its place in a repository. Without `promote`, a promotion of all values passes it over.
    `original` is the identity of the entry that first held this content, if that was another.
    """

    content: EntryContent | Purged
    stamp: Stamp
    description: str = ""
    merge: bool = False
    copied_from: StoredName | None = None
    file: str | None = None
    expires_at: datetime | None = None
    promote: bool = True
    original: str | None = None
    renamed_from: str | None = None

    @property
    def builds_on_lower(self) -> bool:
        return self.merge or isinstance(self.content, PatchContent)

    def identity(self, name: StoredName) -> str:
        """A name for the content, which tells that two secrets are one without comparing them."""
        return self.original or f"{'/'.join(name)}@{self.stamp.revision}"


_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")


def encode_content(content: EntryContent) -> bytes:
    """The stored form, which is also what tells a change: Python's `1 == True` would not."""
    match content:
        case JsonContent(data):
            return b"v" + _encoder.encode(data)
        case HclContent(text):
            return b"h" + text.encode()
        case RawContent(text):
            return b"r" + text.encode()
        case ExprContent(text):
            return b"e" + text.encode()
        case PatchContent(edits):
            return b"p" + _encoder.encode([[edit.operation, edit.path, edit.data] for edit in edits])
        case SecretRef():
            return b"s" + _encoder.encode(content)


def decode_content(encoded: bytes) -> EntryContent:
    kind, body = encoded[:1], encoded[1:]
    if kind == b"v":
        return JsonContent(exact_json.loads(body.decode()))
    if kind == b"p":
        edits: Any = exact_json.loads(body.decode())
        return PatchContent(
            tuple(Edit(PatchOperation(name), tuple(path), data) for name, path, data in edits)
        )
    if kind == b"e":
        return ExprContent(body.decode())
    if kind == b"s":
        return msgspec.json.decode(body, type=SecretRef)
    return HclContent(body.decode()) if kind == b"h" else RawContent(body.decode())
